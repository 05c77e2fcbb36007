"""Trains a language model to write faster loops, with TRL's GRPO. It needs the extra [llm].

python examples/grpo.py --model Qwen/Qwen2.5-Coder-1.5B-Instruct
"""

import argparse
import functools

import simdgym
import torch
from datasets import Dataset
from trl import GRPOConfig, GRPOTrainer


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", required=True, help="its name on the Hugging Face hub")
    parser.add_argument("--dataset", default="builtin")
    parser.add_argument("--server", help="the server's address (default: start a private server)")
    parser.add_argument("--steps", type=int, default=100)
    parser.add_argument("--tokens", type=int, default=768, help="the most in one reply")
    parser.add_argument("--no-chat", action="store_true", help="the model has no chat template")
    parser.add_argument("--out", default="grpo-model")
    flags = parser.parse_args()

    rows = simdgym.llm.prompts(flags.dataset, chat=not flags.no_chat, server=flags.server)
    trainer = GRPOTrainer(
        model=flags.model,
        reward_funcs=functools.partial(simdgym.llm.trl_reward, server=flags.server),
        train_dataset=Dataset.from_list(rows),
        args=GRPOConfig(
            output_dir=flags.out,
            max_steps=flags.steps,
            num_generations=4,
            per_device_train_batch_size=4,
            max_completion_length=flags.tokens,
            logging_steps=1,
            use_cpu=not torch.cuda.is_available(),
            bf16=torch.cuda.is_available(),
        ),
    )
    trainer.train()
    trainer.save_model()


if __name__ == "__main__":
    main()
