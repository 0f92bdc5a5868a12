"""Its fast method: quadrature in Stan, and importance sampling at anchors."""
