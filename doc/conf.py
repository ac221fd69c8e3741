"""Sphinx settings."""

from typing import Any

from docutils import nodes
from docutils.utils.math.latex2mathml import tex2mathml
from sphinx_gallery.sorting import ExplicitOrder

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
    "write_computation_times": False,  # that page would fetch scripts
    "nested_sections": False,
    "subsection_order": ["../examples/papers", "../examples/your_own_data"],
    "within_subsection_order": ExplicitOrder(
        [
            *("plot_quickstart.py", "plot_compare_methods.py"),
            "plot_lde_graphs.py",
            *("plot_lde_dimensions.py", "plot_lde_neighborhoods.py"),
            *("plot_lde_facepix.py", "plot_contourlets.py", "plot_ellipsoid_sweep.py"),
            "plot_ellipsoid_by_yaw.py",
            *("plot_frontal_faces.py", "plot_video.py", "*"),
        ]
    ),
}

html_theme = "pydata_sphinx_theme"
html_title = "skpose"
html_show_sourcelink = False
html_sidebars = {"quickstart": [], "contributing": []}
# Tables and code need the width.
html_theme_options = {"secondary_sidebar_items": []}
smartquotes = False  # they would curl the quotes of code in tables
html_math_renderer = "mathml"


def write_mathml(translator: Any, node: nodes.Element) -> None:
    """Browsers draw MathML themselves. Sphinx's default would fetch MathJax."""
    is_block = isinstance(node, nodes.math_block)
    mathml = tex2mathml(node.astext(), as_block=is_block)
    translator.body.append(f"<p>{mathml}</p>" if is_block else mathml)
    raise nodes.SkipNode


def setup(app: Any) -> None:
    app.add_html_math_renderer("mathml", (write_mathml, None), (write_mathml, None))
