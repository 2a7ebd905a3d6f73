"""Plays one Pendulum episode for each line of standard input, such as {"seed": 7}."""

import json
import math
import sys
from collections.abc import Callable

import gymnasium
import numpy as np

MAX_TORQUE = 2.0

# From the angle (0 is upright) and the angular speed to a torque.
Policy = Callable[[float, float], float]


def hold(angle: float, speed: float) -> float:
    return -10 * angle - 2 * speed


def swing(angle: float, speed: float) -> float:
    """Pushes as hard as it can along the motion, and tries to catch the pole at the top."""
    return hold(angle, speed) if abs(angle) < 0.5 else math.copysign(MAX_TORQUE, speed)


def energy(angle: float, speed: float) -> float:
    """Adds or removes energy, so that the pole reaches the top at rest."""
    lacking = 15 * (1 - math.cos(angle)) - speed**2 / 2
    return hold(angle, speed) if abs(angle) < 0.5 else lacking * math.copysign(1, speed)


POLICIES: dict[str, Policy] = {"swing": swing, "energy": energy}


def episode(env: gymnasium.Env[np.ndarray, np.ndarray], policy: Policy, seed: int) -> float:
    observation, _ = env.reset(seed=seed)
    total, done = 0.0, False
    while not done:
        cosine, sine, speed = map(float, observation)
        torque = np.clip([policy(math.atan2(sine, cosine), speed)], -MAX_TORQUE, MAX_TORQUE)
        observation, reward, terminated, truncated, _ = env.step(torque.astype(np.float32))
        total += float(reward)
        done = terminated or truncated
    return total


def main() -> None:
    policy = POLICIES[sys.argv[1]]
    env = gymnasium.make("Pendulum-v1")
    for line in sys.stdin:
        seed = json.loads(line)["seed"]
        print(json.dumps({"seed": seed, "reward": episode(env, policy, seed)}), flush=True)


if __name__ == "__main__":
    main()
