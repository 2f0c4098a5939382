"""AM-DGCNN on WN18 against stock PyG, both on a GPU. It has no rows where there is none."""

import torch

from tests.speed.dgcnn import compare


def measure():
    shapes = [(32, 30), (128, 100)]
    return list(compare("am-dgcnn", "wn18", shapes, "cuda")) if torch.cuda.is_available() else []
