"""The training loop."""

import copy
import ctypes
import logging
import math
import platform
import signal
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean

import torch
from torch import nn
from tqdm import tqdm

from pytextdet.data.labels import Sample
from pytextdet.errors import InputError
from pytextdet.methods import method_module
from pytextdet.methods.model import Model, load_model, locate_checkpoint, save_model, torch_device
from pytextdet.settings import updated
from pytextdet.training.batches import Batches
from pytextdet.training.optimizer import build_optimizers, rate_factor
from pytextdet.training.run import Plan, Run
from pytextdet.training.splits import fingerprint, split_sets
from pytextdet.training.validation import validate

_LOG = logging.getLogger(__name__)
_LOG_STEPS = 10
_SAVE_SECONDS = 60


class Trainer:
    """Trains by `plan` into the folder of `run`, continuing from its saved state if it has one."""

    def __init__(
        self,
        run: Run,
        plan: Plan,
        sets: Sequence[Sequence[Sample]],
        device: str = "cpu",
        threads: int = 1,
    ) -> None:
        self.run, self.plan, self.recipe = run, plan, plan.recipe
        self.device, self.threads = torch_device(device), threads
        self.training, self.validation = split_sets(plan, sets)
        self.batches = Batches(self.training, self.recipe)
        self.loss = method_module(self.recipe.method, "loss").loss

        self.model = _build_model(plan, load_weights=not run.state_file.exists())
        self.model.to(self.device, memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.average = copy.deepcopy(self.model).eval().requires_grad_(False)
        self.both = nn.ModuleDict({"model": self.model, "average": self.average})
        self.optimizers = build_optimizers(self.model, self.recipe)
        self.progress = run.load_state(self.both, self.optimizers)
        self.average.spec = replace(
            self.model.spec, decoding=updated(self.recipe.decoding, self.progress.decoding)
        )
        images = fingerprint(sets)
        if self.progress.images not in ("", images):
            raise InputError(
                f"{run.folder}: the images have changed since the run began, and with them the "
                f"held-out ones. Start a new run with --init {run.last_file}"
            )
        self.progress.images = images

    @property
    def done(self) -> float:
        """The share of the run that is behind it, from 0 to 1."""
        if self.plan.minutes:
            return min(self.progress.seconds / (60 * self.plan.minutes), 1)
        return min(self.progress.step / self.recipe.steps, 1)

    def train(self) -> None:
        """Train to the end. On Ctrl-C or SIGTERM, save the state and raise KeyboardInterrupt."""
        if self.done >= 1:
            _LOG.info(f"{self.run.folder}: already finished; a longer --steps or --minutes goes on")
            return
        torch.set_num_threads(self.threads)
        _keep_freed_memory()
        self.run.write_plan(self.plan)
        progress, losses = self.progress, []
        # With the start as the first candidate, fine-tuning never returns a worse model.
        if self.plan.name is None and not progress.step:
            self._validate()
        started, saved = time.monotonic() - progress.seconds, progress.seconds
        layout = "{desc} {percentage:3.0f}%|{bar}| {elapsed}<{remaining}{postfix}"
        bar = tqdm(desc="train", total=1, initial=self.done, bar_format=layout, disable=None)
        with bar, _stop_requests() as stop:
            while (before := self.done) < 1:
                losses.append(self._step())
                progress.step += 1
                progress.seconds = time.monotonic() - started
                bar.update(self.done - bar.n)
                parts = self.recipe.validations
                validating = int(self.done * parts) > int(before * parts)
                stopping = stop.is_set()
                saving = validating or stopping or progress.seconds - saved > _SAVE_SECONDS
                if saving or progress.step % _LOG_STEPS == 0:
                    loss, losses = fmean(losses), []
                    bar.set_postfix_str(f"step {progress.step}, loss {loss:.3f}", refresh=False)
                    scores = self._validate() if validating else {}
                    seconds = round(progress.seconds, 1)
                    self.run.log(step=progress.step, loss=loss, seconds=seconds, **scores)
                if saving:
                    self._save()
                    saved = progress.seconds
                if stopping:
                    raise KeyboardInterrupt

    def _step(self) -> float:
        step = self.progress.step
        images, targets = (torch.from_numpy(a).to(self.device) for a in self.batches[step])
        loss = self.loss(self.model.logits(images), targets, self.recipe.objective)
        if not math.isfinite(value := loss.item()):
            raise InputError(
                f"{self.run.folder}: the loss became {value} at step {step + 1}; the last saved "
                "checkpoint is kept. Try a lower learning_rate"
            )
        loss.backward()
        rate = self.recipe.learning_rate * rate_factor(self.recipe, step, self.done)
        for optimizer in self.optimizers:
            for group in optimizer.param_groups:
                group["lr"] = rate
            optimizer.step()
            optimizer.zero_grad()

        decay = min(self.recipe.average, step / (step + 20))  # a short memory at first
        pairs = zip(
            self.average.state_dict().values(), self.model.state_dict().values(), strict=True
        )
        for mean, weight in pairs:
            if mean.is_floating_point():
                mean.lerp_(weight, 1 - decay)
        return value

    def _validate(self) -> dict[str, float]:
        if not self.validation:
            return {}
        by_set, decoding = validate(self.average, self.validation, self.threads)
        self.average.spec = replace(self.model.spec, decoding=decoding)
        self.progress.decoding = vars(decoding)
        scores = {
            key: fmean(getattr(score, key) for score in by_set)
            for key in ("precision", "recall", "f")
        }
        summary = "validation F {f:.3f} (precision {precision:.3f}, recall {recall:.3f})"
        each = "; F by set: " + ", ".join(f"{s.f:.3f}" for s in by_set) if by_set[1:] else ""
        with tqdm.external_write_mode():
            _LOG.info(f"step {self.progress.step}: {summary.format(**scores)}{each}")
        if scores["f"] >= self.progress.best.get("f", 0):
            self.progress.best = {"step": self.progress.step, **scores}
            self._save_model(self.run.best_file, scores)
        return scores

    def _save(self) -> None:
        if not self.progress.best:  # until there is a validation, the latest is the best
            self._save_model(self.run.best_file)
        self._save_model(self.run.last_file)
        self.run.save_state(self.both, self.optimizers, self.progress)

    def _save_model(self, path: Path, scores: dict[str, float] | None = None) -> None:
        about = {
            "data": [Path(source).name for source in self.plan.data],  # no private paths
            "training_images": sum(map(len, self.training)),
            "steps": self.progress.step,
            "scores": {"validation": scores} if scores else {},
        }
        self.average.spec = replace(self.average.spec, about=about)
        save_model(self.average, path)


def _build_model(plan: Plan, load_weights: bool) -> Model:
    recipe = plan.recipe
    torch.manual_seed(recipe.seed)
    model = Model(recipe.spec, pretrained=load_weights and recipe.pretrained and not plan.init)
    if load_weights and plan.init:
        start = load_model(locate_checkpoint(plan.init))
        if start.spec.architecture != recipe.architecture:
            theirs, ours = vars(start.spec.architecture), vars(recipe.architecture)
            differences = [
                f"{k} is {v}, not {ours.get(k)}" for k, v in theirs.items() if v != ours.get(k)
            ]
            raise InputError(f"{plan.init}: does not fit the recipe: its {'; '.join(differences)}")
        model.load_state_dict(start.state_dict())
    if recipe.pretrained or plan.init:  # random weights are not worth keeping
        model.network.backbone.freeze(recipe.frozen)
    return model


@contextmanager
def _stop_requests() -> Iterator[threading.Event]:
    """Turn Ctrl-C and SIGTERM into an event, so that the loop stops between two steps."""
    stop = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    kinds = (signal.SIGINT, signal.SIGTERM) if on_main else ()
    before = {kind: signal.signal(kind, lambda *_: stop.set()) for kind in kinds}
    try:
        yield stop
    finally:
        for kind, handler in before.items():
            signal.signal(kind, handler)


def _keep_freed_memory() -> None:
    """Stop glibc from returning each step's activations to the kernel and faulting them in anew."""
    if platform.libc_ver()[0] == "glibc":
        trim_threshold, mmap_threshold = -1, -3  # from malloc.h
        for option in (trim_threshold, mmap_threshold):
            ctypes.CDLL(None).mallopt(option, 2**30)
