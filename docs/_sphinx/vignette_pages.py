"""Makes a page of each vignette. ``-D nb_execution_mode=off`` shows the code without running it."""

import subprocess
import tempfile
from pathlib import Path

import jupytext
import nbformat
import yaml
from jupyter_client import KernelManager
from sphinx.application import Sphinx
from sphinx.errors import SphinxError

# As in a script, only what is printed or drawn shows.
_KERNEL_SETTINGS = """
%matplotlib inline
%config InteractiveShell.ast_node_interactivity = "none"
%config InlineBackend.figure_formats = ["retina"]
"""
_KNIT = """
args <- commandArgs(TRUE)
knitr::opts_knit$set(upload.fun = knitr::image_uri)
knitr::opts_chunk$set(
  eval = as.logical(args[2]), error = FALSE, fig.path = file.path(getwd(), ""), fig.cap = ""
)
# With a width, knitr writes a figure as HTML, which the theme does not fit to the page.
knitr::opts_hooks$set(out.width = function(options) modifyList(options, list(out.width = NULL)))
invisible(knitr::knit(args[1], "page.md", quiet = TRUE, envir = new.env()))
"""


def read_python(text: str) -> nbformat.NotebookNode:
    """A script in percent form, as a notebook for myst-nb to run."""
    notebook = jupytext.reads(text, fmt="py:percent")
    hidden = nbformat.v4.new_code_cell(_KERNEL_SETTINGS, metadata={"tags": ["remove-cell"]})
    notebook.cells.insert(0, hidden)
    notebook.metadata.kernelspec = {"name": "python3", "display_name": "", "language": "python"}
    return notebook


def _knit(app: Sphinx, name: str, source: list[str]) -> None:
    """Replace R Markdown by the Markdown that knitr makes of it."""
    path = Path(app.env.doc2path(name))
    if path.suffix != ".Rmd":
        return
    run_code = app.config.nb_execution_mode != "off"
    with tempfile.TemporaryDirectory() as folder:
        command = ["Rscript", "-", str(path), str(run_code)]
        done = subprocess.run(command, input=_KNIT, cwd=folder, capture_output=True, text=True)
        if done.returncode:
            raise SphinxError(f"{path.name} failed:\n{done.stderr}")
        _, header, body = Path(folder, "page.md").read_text(encoding="utf-8").split("---\n", 2)
    source[0] = f"# {yaml.safe_load(header)['title']}\n{body}"


def setup(app: Sphinx) -> dict[str, bool]:
    # myst-nb has no option for this, and without it each kernel prints a warning.
    KernelManager.transport_encryption = "auto"
    app.add_source_suffix(".Rmd", "myst-nb")
    app.connect("source-read", _knit)
    return {"parallel_read_safe": True}
