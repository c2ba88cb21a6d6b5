"""daskembed in napari."""
