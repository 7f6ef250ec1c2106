"""Non-negative robust PCA with a certificate of global optimality: see docs/certificate.md."""

from sbistream.initializers.nrpca.initializer import Nrpca

__all__ = ["Nrpca"]
