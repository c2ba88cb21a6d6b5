"""daskembed in napari: inspect a store, search it, correct its labels and take the result away."""

import os


def view(path: str | os.PathLike) -> None:
    """Open a store in a new napari window, and return when that is closed."""
    from .layers import map_layers

    layers = map_layers(path)  # a store's fault is raised before any window opens

    import napari

    from .session import Session

    viewer = napari.Viewer(title=f"daskembed: {os.fspath(path)}")
    Session.of(viewer).add(layers)
    napari.run()
