"""textdet train"""

import shlex
from pathlib import Path

import click

from pytextdet.errors import require_train_extra

from . import options


@click.command()
@click.argument("recipe", required=False)
@click.option(
    "--data",
    multiple=True,
    metavar="NAME_OR_PATH",
    help="A data set's name, or a folder of images and labels. Repeat it to mix several.",
)
@options.classes
@click.option(
    "--out",
    type=click.Path(path_type=Path),
    help="The run's folder, new or empty.  [default: runs/RECIPE]",
)
@click.option("--init", metavar="MODEL", help="Start from a bundled model or a .safetensors file.")
@click.option("--resume", is_flag=True, help="Continue the run in --out.")
@click.option("--steps", type=click.IntRange(1), help="Train for this many steps.")
@click.option(
    "--minutes",
    type=click.FloatRange(0, 1e6, min_open=True),
    help="Train for this long; the learning rate follows the clock.",
)
@click.option(
    "--set", "assignments", multiple=True, metavar="KEY=VALUE", help="Change a recipe setting."
)
@options.device
@options.threads
def train(
    recipe: str | None,
    data: tuple[str, ...],
    classes: tuple[str, ...],
    out: Path | None,
    init: str | None,
    resume: bool,
    steps: int | None,
    minutes: float | None,
    assignments: tuple[str, ...],
    device: str,
    threads: int | None,
) -> None:
    """Train a detector by RECIPE: tk-lite or tk-text.

    A recipe starts from its backbone's ImageNet weights, which are downloaded once, or from
    --init. With no RECIPE, the bundled model is fine-tuned.

    \b
    textdet train tk-lite --data icdar15 --minutes 60
    """
    if steps and minutes:
        raise click.UsageError("Give --steps or --minutes, not both.")
    if not data and not resume:
        raise click.UsageError("Give --data: a data set's name, or a folder of images and labels.")
    require_train_extra("textdet train")
    from pytextdet.data.datasets import load_training_data
    from pytextdet.parallel import usable_cores
    from pytextdet.training.loop import Trainer
    from pytextdet.training.plan import Request, plan_run
    from pytextdet.training.recipes import parse_assignments
    from pytextdet.training.run import Run

    run = Run(out or Path("runs", recipe or "fine-tuned"))
    values = parse_assignments(assignments) | ({"steps": steps} if steps else {})
    plan = plan_run(run, Request(recipe, data, init, values, minutes, classes), resume)
    sets = [load_training_data(source, plan.classes) for source in plan.data]
    trainer = Trainer(run, plan, sets, device, threads or usable_cores())
    training, validation = (sum(map(len, part)) for part in (trainer.training, trainer.validation))
    click.echo(f"Training on {training} images, validating on {validation}", err=True)
    try:
        trainer.train()
    except KeyboardInterrupt:
        again = shlex.join(["textdet", "train", "--resume", "--out", str(run.folder)])
        click.echo(f"Stopped at step {trainer.progress.step}. To continue: {again}", err=True)
        raise SystemExit(130) from None
    if best := trainer.progress.best:
        click.echo(f"Best validation F: {best['f']:.3f}, at step {best['step']}", err=True)
    use = shlex.join(["textdet", "detect", "-m", str(run.best_file), "IMAGES"])
    click.echo(f"To use the model: {use}", err=True)
    click.echo(run.best_file)
