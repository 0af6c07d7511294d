"""Margins and dimension of real models, certificates, and model selection.

The names load on first use: checking a saved file does not have to wait for scikit-learn.
"""

from typing import TYPE_CHECKING, Any

from pacmargin.runtime import lazy as _lazy

if TYPE_CHECKING:
    from pacmargin.classifiers.api import certify, certify_margins
    from pacmargin.classifiers.certificate import Certificate, HoldOutCertificate
    from pacmargin.classifiers.estimator import CertifiedSVC
    from pacmargin.classifiers.held_out import CertifiedClassifier

__all__ = [
    "Certificate",
    "CertifiedClassifier",
    "CertifiedSVC",
    "HoldOutCertificate",
    "certify",
    "certify_margins",
]

_HOMES = {
    "api": "certify certify_margins",
    "certificate": "Certificate HoldOutCertificate",
    "estimator": "CertifiedSVC",
    "held_out": "CertifiedClassifier",
}


def __getattr__(name: str) -> Any:
    return _lazy.load(__name__, _HOMES, name)


def __dir__() -> list[str]:
    return __all__
