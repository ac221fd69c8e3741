"""Sphinx settings."""

import skpose

project = "skpose"
author = "the skpose developers"
copyright = f"2027, {author}"
release = skpose.__version__

extensions = [
    "matplotlib.sphinxext.plot_directive",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_gallery.gen_gallery",
]
exclude_patterns = ["_build", "_templates"]
templates_path = ["_templates"]
autodoc_typehints = "none"
numpydoc_show_class_members = False
plot_formats = ["png"]
plot_html_show_formats = False
plot_html_show_source_link = False
sphinx_gallery_conf = {
    "examples_dirs": "../examples",
    "gallery_dirs": "auto_examples",
    "download_all_examples": False,
    "within_subsection_order": "FileNameSortKey",
}

html_theme = "pydata_sphinx_theme"
html_title = "skpose"
html_show_sourcelink = False
html_sidebars = {"quickstart": [], "results": [], "contributing": []}
