"""Bodies in the flow. Each gives a closed surface in metres, so the solver treats them all alike."""

from vrflow.solvers.bodies.outlines import Circle, Finite, Naca, Outline, Positive, Section
from vrflow.solvers.bodies.solids import Mesh, Sphere, Wing

Body = Circle | Naca | Outline | Sphere | Wing | Mesh

__all__ = ["Body", "Circle", "Finite", "Mesh", "Naca", "Outline", "Positive", "Section", "Sphere", "Wing"]
