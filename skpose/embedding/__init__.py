"""Linear graph embeddings. They work on any features and know nothing of images."""

from skpose.embedding._adaptive_lde import AdaptiveLDE
from skpose.embedding._anmm import ANMM
from skpose.embedding._base import GraphEmbedding, Samples
from skpose.embedding._iso_projection import IsoProjection
from skpose.embedding._lde import LDE
from skpose.embedding._lde_cv import LDECV
from skpose.embedding._lpp import LPP
from skpose.embedding._neighbors import laplacian_scatter

__all__ = [
    "ANMM",
    "LDE",
    "LDECV",
    "LPP",
    "AdaptiveLDE",
    "GraphEmbedding",
    "IsoProjection",
    "Samples",
    "laplacian_scatter",
]
