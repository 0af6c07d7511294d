"""Margins and dimension of real models, certificates, and model selection."""

from pacmargin.classifiers.api import certify, certify_margins
from pacmargin.classifiers.certificate import Certificate
from pacmargin.classifiers.estimator import CertifiedSVC

__all__ = ["Certificate", "CertifiedSVC", "certify", "certify_margins"]
