"""All that a result may ask of the packages after it."""

from ..plots.canvas import render
from ..plots.catalogue import drawings
from ..plots.tidy import plot_data
from ..rlink.frames import to_r_list
from .page import report_html, write_report

__all__ = ["drawings", "plot_data", "render", "report_html", "to_r_list", "write_report"]
