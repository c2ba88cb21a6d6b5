"""A form with a line for each option of some commands. It knows none of them by name."""

from dataclasses import MISSING, Field, fields
from functools import partial
from typing import Any

from qtpy.QtWidgets import (
    QCheckBox,
    QComboBox,
    QFileDialog,
    QFormLayout,
    QLineEdit,
    QSpinBox,
    QWidget,
)

from daskembed.pipeline.options.declaring import Options, about, flag, parsed, typed_as

from .widgets import button, choice, row

_DEFAULT = "default"
_BETWEEN_FILES = " | "
_FILES, _STORE, _ONE_FILE = "FILE...", "STORE", ("TABLE", "SHEET", "FILE")  # metavars


class OptionsForm(QWidget):
    """`fields` are named as the options are. One that is left empty is not passed."""

    def __init__(self, *commands: type[Options], without: tuple[str, ...] = ()) -> None:
        super().__init__()
        self.fields: dict[str, Any] = {}
        self._declared = {each.name: each for command in commands for each in fields(command)}
        self._lines: dict[str, QWidget] = {}
        self._layout = QFormLayout(self)
        self._layout.setSpacing(4)
        for declared in sorted(self._declared.values(), key=lambda each: each.kw_only is True):
            if not about(declared).python_only and declared.name not in without:
                self._add(declared)

    def show_only(self, command: type[Options]) -> None:
        own = {declared.name for declared in fields(command)}
        for name, line in self._lines.items():
            self._layout.setRowVisible(line, name in own)

    def given(self, command: type[Options]) -> dict[str, Any]:
        """What is filled in, of the command's options, among the lines that are shown."""
        values = {}
        for declared in fields(command):
            line = self._lines.get(declared.name)
            if line is not None and self._layout.isRowVisible(line):
                value = _value(self.fields[declared.name], self._declared[declared.name])
                if value is not None:
                    values[declared.name] = value
        return values

    def _add(self, declared: Field) -> None:
        rules, field = about(declared), _widget(declared)
        field.setToolTip(f"{flag(declared)}: {rules.help}")
        line = field
        if rules.metavar in (_FILES, _STORE, *_ONE_FILE):
            line = row(field, button("…", partial(self._browse, field, rules.metavar), "Browse"))
        self.fields[declared.name], self._lines[declared.name] = field, line
        self._layout.addRow(rules.title or declared.name.replace("_", " ").capitalize(), line)

    def _browse(self, field: QLineEdit, metavar: str) -> None:
        if metavar == _FILES:
            text = _BETWEEN_FILES.join(QFileDialog.getOpenFileNames(self, "Files to map")[0])
        elif metavar == _STORE:
            text = QFileDialog.getSaveFileName(self, "The store", filter="Stores (*.zarr)")[0]
        else:
            text = QFileDialog.getOpenFileName(self, "Choose a file")[0]
        if text:
            field.setText(text)


def _widget(declared: Field) -> QWidget:
    rules, kind = about(declared), typed_as(declared)
    if kind is bool and declared.default is False:
        return QCheckBox()
    if kind is bool or rules.choices:
        return choice([_DEFAULT, *map(str, rules.choices or ("yes", "no"))])
    if kind is int:
        return QSpinBox(maximum=2**31 - 1, specialValueText=_DEFAULT)
    hint = rules.help if declared.default in (None, MISSING) else str(declared.default)
    return QLineEdit(maxLength=10**6, placeholderText=hint)


def _value(field: QWidget, declared: Field) -> Any:
    if isinstance(field, QCheckBox):
        return field.isChecked() or None
    if isinstance(field, QSpinBox):
        return field.value() or None
    text = field.currentText() if isinstance(field, QComboBox) else field.text().strip()
    if text in ("", _DEFAULT):
        return None
    if typed_as(declared) is bool:
        return text == "yes"
    if about(declared).metavar == _FILES:
        return [name.strip() for name in text.split(_BETWEEN_FILES)]
    return parsed(declared, text)
