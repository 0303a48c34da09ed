"""Writes references.txt: correctly rounded values of the functions in src/math.rs, for f64. It needs mpmath.

Each line has the bits of two arguments, and then those of each function's value.
"""

import math
import pathlib
import random
import re
import struct
from fractions import Fraction

import mpmath as mp

mp.mp.prec = 200
HERE = pathlib.Path(__file__).parent


def within(low: float, high: float, function):
    return lambda a, b: function(a) if low < a < high else mp.nan


def erfcinv(y: mp.mpf) -> mp.mpf:
    return mp.erfinv(1 - y) if y > 1e-9 else mp.findroot(lambda x: mp.log(mp.erfc(x) / y), mp.sqrt(-mp.log(y)))


def erfc(x: mp.mpf) -> mp.mpf:
    return mp.erfc(max(-99, min(x, 99)))


def trunc(x: mp.mpf) -> mp.mpf:
    return mp.sign(x) * mp.floor(abs(x))


def tamed(function):
    """For functions that have overflowed or settled long before 5,000."""
    return lambda a, b: function(max(mp.mpf(-5000), min(a, mp.mpf(5000))))


SPECIAL = {
    "round": lambda a, b: trunc(a + mp.sign(a) / 2),
    "round_ties_even": lambda a, b: mp.nint(a),
    "trunc": lambda a, b: trunc(a),
    "fract": lambda a, b: a - trunc(a),
    "mul_add": lambda a, b: a * b + a,
    "rem_euclid": mp.workprec(2400)(lambda a, b: a - abs(b) * mp.floor(a / abs(b))),
    "remainder": mp.workprec(2400)(lambda a, b: a - b * mp.nint(a / b)),
    "ldexp": lambda a, b: mp.ldexp(a, -70),
    "powi": lambda a, b: a**3,
    "log": lambda a, b: mp.ln(a) / mp.ln(b) if min(a, b) > 0 and b != 1 else mp.nan,
    "cbrt": lambda a, b: mp.sign(a) * mp.cbrt(abs(a)),
    "rcbrt": lambda a, b: mp.sign(a) / mp.cbrt(abs(a)),
    "hypot": mp.hypot,
    "rhypot": lambda a, b: 1 / mp.hypot(a, b),
    "powf": mp.power,
    "atan2": mp.atan2,
    "exp": tamed(mp.exp),
    "exp2": tamed(lambda a: 2**a),
    "exp10": tamed(lambda a: 10**a),
    "exp_m1": tamed(mp.expm1),
    "sinh": tamed(mp.sinh),
    "cosh": tamed(mp.cosh),
    "tanh": tamed(mp.tanh),
    "log2": lambda a, b: mp.log(a, 2),
    "ln_1p": lambda a, b: mp.log1p(a) if a >= -1 else mp.nan,
    "rsqrt": lambda a, b: 1 / mp.sqrt(a),
    "erfc": lambda a, b: erfc(a),
    "erfcx": lambda a, b: 1 / (a * mp.sqrt(mp.pi)) if a > 1e15 else mp.exp(max(a, -99) ** 2) * mp.erfc(max(a, -99)),
    "erfinv": within(-1, 1, mp.erfinv),
    "erfcinv": within(0, 2, erfcinv),
    "normcdf": lambda a, b: erfc(-a / mp.sqrt(2)) / 2,
    "normcdfinv": within(0, 1, lambda a: -mp.sqrt(2) * erfcinv(2 * a)),
    "tgamma": lambda a, b: mp.nan if a < 0 and mp.isint(a) else mp.gamma(min(a, 5000)),
    "lgamma": lambda a, b: mp.inf if a < 0 and mp.isint(a) else mp.re(mp.loggamma(a)),
}


def rounded(value: mp.mpf) -> float:
    if isinstance(value, mp.mpc):
        return math.nan
    if not mp.isfinite(value) or not mp.mpf("1e-330") < abs(value) < mp.mpf("1e330"):
        return float(value)
    try:
        return float(int(mp.sign(value)) * Fraction(int(value.man)) * Fraction(2) ** int(value.exp))
    except OverflowError:
        return math.copysign(math.inf, mp.sign(value))


def bits(value: float) -> str:
    return struct.pack(">d", value).hex()


source = (HERE / "src/math.rs").read_text()
names = re.findall(r"(\w+)\([^)]*\) \d+ \d+,", source)
random.seed(1)
edges = [5e-324, 2.2250738585072014e-308, 1e-300, 0.49999999999999994, 0.5, 1 - 2**-53, 1 + 2**-52, 1.5, 2.5, math.pi]
edges += [26.5, 37.5, 171.5, 709.7, 745.0, 2.0**52 - 0.5, 1e22, 1e300]
arguments = edges + [-edge for edge in edges]
arguments += [random.uniform(-reach, reach) for reach in (1, 2, 10, 700) for _ in range(24)]
arguments += [random.choice((-1, 1)) * 10 ** random.uniform(-40, 40) for _ in range(24)]
with open(HERE / "references.txt", "w") as out:
    for a in arguments:
        b = random.uniform(-3, 9)
        functions = [SPECIAL.get(name) or (lambda a, b, name=name: getattr(mp, name)(a)) for name in names]
        values = [rounded(function(mp.mpf(a), mp.mpf(b))) for function in functions]
        print(*map(bits, [a, b, *values]), file=out)
