"""Levenberg–Marquardt for a two-layer perceptron, compiled.

The weights are one vector: each hidden node's input weights and bias, then each node's output
weight, then the output's bias. Data are stored one input to a row, so inner loops vectorise.
"""

import numpy as np

from photopsia.common.arrays import Floats
from photopsia.common.compiling import compiler

compiled = compiler(fastmath=True, error_model="numpy")

_MAX_DAMPING, _MIN_DAMPING = 1e10, 1e-9


@compiled
def train(
    inputs: Floats, targets: Floats, weights: Floats, decay: float, steps: int, tolerance: float
) -> float:
    """Lower |error|² + decay · |weights|² in place, and return the error's part of it.

    `inputs` is (inputs + 1, rows), its last row all ones. Every trial step counts toward `steps`.
    """
    size, rows = len(weights), len(targets)
    nodes = (size - 1) // (len(inputs) + 1)
    hidden, errors = np.empty((nodes, rows)), np.empty(rows)
    # The errors ride along as one more row, so the same product gives the gradient.
    padded = (size + 3) // 3 * 3
    jacobian, normal = np.zeros((padded, rows)), np.zeros((padded, padded))
    factor, step, trial = np.empty((size, size)), np.empty(size), np.empty(size)
    downhill = np.empty(size)

    error = _forward(inputs, targets, weights, hidden, errors)
    cost = error + decay * _dot(weights, weights, size)
    damping, growth, moved = 1e-2 * rows, 2.0, True
    for _ in range(steps):
        if moved:
            _jacobian(inputs, weights, hidden, errors, jacobian)
            _gram(jacobian, normal)
            for i in range(size):
                downhill[i] = normal[size, i] - decay * weights[i]
        moved = False
        if _solve(normal, damping + decay, downhill, factor, step):
            for i in range(size):
                trial[i] = weights[i] + step[i]
            trial_error = _forward(inputs, targets, trial, hidden, errors)
            gain = cost - trial_error - decay * _dot(trial, trial, size)
            moved = gain > 0
        if moved:
            # Nielsen's rule: trust the quadratic model as far as it foretold the gain.
            foretold = _dot(step, downhill, size) + damping * _dot(step, step, size)
            damping = max(damping * max(1 / 3, 1 - (2 * gain / foretold - 1) ** 3), _MIN_DAMPING)
            for i in range(size):
                weights[i] = trial[i]
            error, cost, growth = trial_error, cost - gain, 2.0
            if max(gain, foretold) < tolerance * cost:
                break
        else:
            damping, growth = damping * growth, 2 * growth
            if damping > _MAX_DAMPING:
                break
    return error


@compiled
def rational_tanh(value: float) -> float:
    """To 1e-10, in arithmetic that vectorises: a Padé form at an eighth, then three doublings."""
    small = min(max(value, -20.0), 20.0) / 8
    square = small * small
    top = small * (135135 + square * (17325 + square * (378 + square)))
    bottom = 135135 + square * (62370 + square * (3150 + 28 * square))
    for _ in range(3):
        top, bottom = 2 * top * bottom, top * top + bottom * bottom
    return top / bottom


@compiled
def _dot(first: Floats, second: Floats, length: int) -> float:
    total = 0.0
    for i in range(length):
        total += first[i] * second[i]
    return total


@compiled
def _forward(
    inputs: Floats, targets: Floats, weights: Floats, hidden: Floats, errors: Floats
) -> float:
    (width, rows), nodes = inputs.shape, len(hidden)
    bias = weights[-1]
    for row in range(rows):
        errors[row] = targets[row] - bias
    for node in range(nodes):
        for row in range(rows):
            hidden[node, row] = 0.0
        for column in range(width):
            weight = weights[node * width + column]
            for row in range(rows):
                hidden[node, row] += weight * inputs[column, row]
        outgoing = weights[nodes * width + node]
        for row in range(rows):
            hidden[node, row] = rational_tanh(hidden[node, row])
            errors[row] -= outgoing * hidden[node, row]
    return _dot(errors, errors, rows)


@compiled
def _jacobian(
    inputs: Floats, weights: Floats, hidden: Floats, errors: Floats, jacobian: Floats
) -> None:
    (width, rows), nodes, size = inputs.shape, len(hidden), len(weights)
    for node in range(nodes):
        outgoing = weights[nodes * width + node]
        for column in range(width):
            for row in range(rows):
                slope = outgoing * (1 - hidden[node, row] * hidden[node, row])
                jacobian[node * width + column, row] = slope * inputs[column, row]
        for row in range(rows):
            jacobian[nodes * width + node, row] = hidden[node, row]
    for row in range(rows):
        jacobian[size - 1, row] = 1.0
        jacobian[size, row] = errors[row]


@compiled
def _gram(matrix: Floats, product: Floats) -> None:
    """The lower triangle of matrix @ matrix.T, in 3 × 3 blocks that stay in registers."""
    for i in range(0, len(matrix), 3):
        a, b, c = matrix[i], matrix[i + 1], matrix[i + 2]
        for j in range(0, i + 1, 3):
            p, q, r = matrix[j], matrix[j + 1], matrix[j + 2]
            ap = aq = ar = bp = bq = br = cp = cq = cr = 0.0
            for k in range(len(a)):
                ap, aq, ar = ap + a[k] * p[k], aq + a[k] * q[k], ar + a[k] * r[k]
                bp, bq, br = bp + b[k] * p[k], bq + b[k] * q[k], br + b[k] * r[k]
                cp, cq, cr = cp + c[k] * p[k], cq + c[k] * q[k], cr + c[k] * r[k]
            product[i, j], product[i, j + 1], product[i, j + 2] = ap, aq, ar
            product[i + 1, j], product[i + 1, j + 1], product[i + 1, j + 2] = bp, bq, br
            product[i + 2, j], product[i + 2, j + 1], product[i + 2, j + 2] = cp, cq, cr


@compiled
def _solve(normal: Floats, shift: float, right: Floats, factor: Floats, solution: Floats) -> bool:
    """(normal + shift · I) solution = right, by Cholesky. False if that is not positive."""
    size = len(right)
    for j in range(size):
        pivot = normal[j, j] + shift - _dot(factor[j], factor[j], j)
        if pivot <= 0:
            return False
        # The diagonal holds reciprocals.
        factor[j, j] = inverse = 1 / np.sqrt(pivot)
        solution[j] = (right[j] - _dot(factor[j], solution, j)) * inverse
        for i in range(j + 1, size):
            total = normal[i, j]
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = total * inverse
    for j in range(size - 1, -1, -1):
        solution[j] = value = solution[j] * factor[j, j]
        for k in range(j):
            solution[k] -= factor[j, k] * value
    return True
