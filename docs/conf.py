"""The site: ``./run sphinx-build -EW docs build/site``."""

import importlib.metadata
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent / "_sphinx"))

project = "pymetatip"
release = importlib.metadata.version(project)
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx.ext.napoleon", "vignette_pages"]
exclude_patterns = ["conf.py", "_sphinx"]
highlight_language = "none"

myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3

nb_custom_formats = {".py": "vignette_pages.read_python"}
nb_execution_in_temp = True
nb_execution_show_tb = True
nb_execution_timeout = 600  # a cell may have to compile a Stan program
nb_merge_streams = True
nb_output_stderr = "remove"  # progress, and what R says on starting

autodoc_member_order = "bysource"
autodoc_typehints = "none"
autodoc_inherit_docstrings = False
autodoc_default_options = {"undoc-members": True, "exclude-members": "kind, drawings, migrations"}
toc_object_entries_show_parents = "hide"
autodoc_preserve_defaults = True
default_role = "code"

html_theme = "furo"
html_title = f"{project} {release}"
html_show_copyright = False
html_css_files = ["site.css"]
# The environment's own MathJax, so that formulas show without a network.
mathjax_path = "tex-svg-full.js"
html_static_path = ["_sphinx/site.css", str(Path(sys.prefix, "lib/mathjax/es5", mathjax_path))]
