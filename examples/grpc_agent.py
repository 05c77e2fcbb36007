"""An agent that uses only the generated gRPC stubs, as one in any other language would.

For each loop it tries three widths on a copy of the episode, and goes on with the best.
"""

import argparse

import grpc
from simdgym.v1 import gym_pb2, gym_pb2_grpc

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("server", help="the address that `simdgym serve` listens on")
parser.add_argument("--kernel", default="builtin/variance", help="one that the server has")
arguments = parser.parse_args()

with grpc.insecure_channel(arguments.server, [("grpc.enable_http_proxy", 0)]) as channel:
    gym = gym_pb2_grpc.GymStub(channel)
    start = gym.Reset(gym_pb2.ResetRequest(kernel=arguments.kernel, observe={"features": True}))
    episode = start.episode
    while not episode.done:
        loop = episode.next_loops[0]
        widest = start.observation.features.loops[loop].max_width
        tries = [
            {},
            *({"width": width, "interleave": 2} for width in (4, 8, 16) if width <= widest),
        ]
        steps = [gym_pb2.StepRequest(episode=episode, action={"factors": each}) for each in tries]
        best = max((gym.Step(step, timeout=600) for step in steps), key=lambda each: each.reward)
        episode = best.episode
        print(f"loop {loop}: width {best.result.loops[loop].applied.width}")
    print(f"reward: {episode.total_reward:.3f}")
