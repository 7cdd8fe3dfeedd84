"""Rebuild the classifier's weights and limits: python -m models.classifier DATA"""

import argparse
import logging
from pathlib import Path

from models.classifier import limits, shipping
from models.classifier.course import course
from models.classifier.sets import Sets


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of public sets")
    parser.add_argument("--limits-only", action="store_true", help="keep the weights, and set their limits again")
    parser.add_argument("--scale", type=float, default=1, help="train on this many times as many posts")
    arguments = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    logging.getLogger("models").setLevel(logging.INFO)
    sets = Sets(arguments.data)
    if not arguments.limits_only:
        lessons = course(sets)
        for plan in shipping.PLANS:
            shipping.write(lessons, plan._replace(posts=round(plan.posts * arguments.scale)))
    limits.write(sets)


if __name__ == "__main__":
    main()
