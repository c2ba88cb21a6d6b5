from .colors import cluster_colors as cluster_colors
from .colors import label_colors as label_colors
from .figures.drawing import save_figures as save_figures
