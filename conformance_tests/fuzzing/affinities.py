"""Where compilers' rewrites lie. These ops and pairs get far more than an even share of steps."""

_COMMON = """
    add add sub mul mul div div neg abs maximum minimum convert convert convert where less equal
    exp log sqrt pow reshape transpose broadcast_in_dim slice concatenate pad reverse reduce_sum
    reduce_sum reduce_max dot_general matmul bitcast dynamic_slice dynamic_update_slice iota
"""
_SEQUELS = {
    "exp": "log log mul div pow",
    "log": "exp mul",
    "sqrt rsqrt pow": "mul div log pow rsqrt abs",
    "add sub": "add sub convert less reduce_sum",
    "mul": "add mul div sqrt abs reduce_sum dot_general",
    "div rem": "div mul rem",
    "neg abs": "neg abs sqrt maximum greater_equal",
    "maximum minimum clamp": "maximum minimum clamp less reduce_max",
    "less equal greater_equal not_equal": "where convert logical_and logical_not equal reduce_or",
    "convert bitcast": "convert bitcast mul less dot_general reduce_sum pad",
    "iota": "less equal rem div add reshape convert slice reduce_sum take",
    "reshape transpose reverse": "reshape transpose reverse slice dot_general reduce_sum gather",
    "broadcast_in_dim full_like": "reduce_sum reduce_prod dot_general slice pad div sort scatter",
    "pad": "pad slice conv_general reduce_window max_pool reduce_max add gather dynamic_slice",
    "concatenate": "slice concatenate reduce_sum dot_general dynamic_slice",
    "slice dynamic_slice": "slice dynamic_slice concatenate pad reshape dynamic_update_slice",
    "dynamic_update_slice scatter": "dynamic_slice dynamic_update_slice scatter gather add slice",
    "dot_general matmul conv_general": "add mul transpose slice reduce_sum dynamic_slice softmax",
    "reduce_sum reduce_max reduce": "reduce_sum reduce_max reduce convert broadcast_in_dim div",
    "sort argsort cumsum reduce_window": "slice reverse convert add",
}

COMMON = _COMMON.split()
SEQUELS = {op: after.split() for ops, after in _SEQUELS.items() for op in ops.split()}
"""For an op, those that are worth trying on its result."""
