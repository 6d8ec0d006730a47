"""Both backends do better than the bound where a user would notice: on constant features."""

import numpy as np
import pytest

import compute_api as ca


@pytest.mark.parametrize(("count", "level"), [(7, 1e6), (1000, 3)])
def test_constant_features_give_exactly_the_offset(backend, count, level):
    f = ca.Builder()
    x = f.parameter("x", ca.Shape("float32", (9, count)))
    results = f.layer_norm(x, 2, 5), f.batch_norm_training(x, 2, 5, feature_axis=0)[0]
    for y in backend.compile(f.build(results))(np.full(x.dims, level, np.float32)):
        np.testing.assert_array_equal(y, 5)
