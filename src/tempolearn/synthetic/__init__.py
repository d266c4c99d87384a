"""Parametric participants with known effects."""

from tempolearn.synthetic.effects import ContextEffects, Effects, MoleEffects, choose_effects
from tempolearn.synthetic.simulation import simulate

__all__ = ["ContextEffects", "Effects", "MoleEffects", "choose_effects", "simulate"]
