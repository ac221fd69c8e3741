"""Linear graph embeddings. They work on any features and know nothing of images."""

from skpose.embedding._adaptive_lde._estimator import AdaptiveLDE
from skpose.embedding._base import GraphEmbedding
from skpose.embedding._baselines._anmm import ANMM
from skpose.embedding._baselines._iso_projection import IsoProjection
from skpose.embedding._baselines._lde import LDE
from skpose.embedding._baselines._lde_cv import LDECV
from skpose.embedding._baselines._lpp import LPP
from skpose.embedding._classes import PosesAsClasses
from skpose.embedding._neighbors import laplacian_scatter
from skpose.embedding._samples import Samples

__all__ = [
    "ANMM",
    "LDE",
    "LDECV",
    "LPP",
    "AdaptiveLDE",
    "GraphEmbedding",
    "IsoProjection",
    "PosesAsClasses",
    "Samples",
    "laplacian_scatter",
]
