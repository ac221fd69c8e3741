"""The contourlet transform: a Laplacian pyramid and a directional filter bank."""

from skpose.contourlet._transform import decompose, reconstruct

__all__ = ["decompose", "reconstruct"]
