import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file

from pytextdet import InputError
from pytextdet.data.datasets import load_training_data
from pytextdet.data.labels import Sample, Word
from pytextdet.geometry.polygons import signed_area
from pytextdet.methods.model import read_spec
from pytextdet.training.batches import Batches
from pytextdet.training.loop import Trainer
from pytextdet.training.optimizer import Muon
from pytextdet.training.recipes import RECIPES, TK_LITE, Recipe, parse_assignments
from pytextdet.training.splits import hold_out, teachable
from pytextdet.weights import locate

SMALL = ["--threads", 1, "--set", "batch_size=2", "--set", "crop_size=64"]
SCRATCH = ["tk-lite", "--set", "pretrained=false"]


@pytest.fixture(scope="module")
def bars(tmp_path_factory):
    """Ten images of white bars, labelled exactly, in ICDAR 2015's format."""
    folder, rng = tmp_path_factory.mktemp("bars"), np.random.default_rng(0)
    for i in range(10):
        image, rows = rng.integers(0, 60, (128, 160, 3), np.uint8), []
        for top in (14, 72):
            x, y = rng.integers(8, 60), top + rng.integers(14)
            right, bottom = x + rng.integers(40, 90), y + rng.integers(16, 28)
            image[y:bottom, x:right] = 255
            rows.append(f"{x},{y},{right},{y},{right},{bottom},{x},{bottom},bar\n")
        Image.fromarray(image).save(folder / f"img_{i}.png")
        (folder / f"gt_img_{i}.txt").write_text("".join(rows))
    return folder


def metrics(run):
    return [json.loads(line) for line in (run / "metrics.jsonl").read_text().splitlines()]


def test_a_run_from_random_weights_learns_and_leaves_its_files(textdet, bars, tmp_path):
    size = ["--threads", 1, "--set", "batch_size=4", "--set", "crop_size=96", "--steps", 120]
    plain = ["--set", "colour_jitter=0", "--set", "mosaics=0"]
    result = textdet("train", *SCRATCH, *size, *plain, "--data", bars, "--out", tmp_path)
    assert result.exit_code == 0
    assert "Training on 8 images, validating on 2" in result.stderr
    assert {path.name for path in tmp_path.iterdir()} == {
        *("best.safetensors", "last.safetensors", "state.safetensors"),
        *("metrics.jsonl", "recipe.json"),
    }
    rows = metrics(tmp_path)
    assert rows[-1]["step"] == 120
    assert rows[-1]["loss"] < rows[0]["loss"] / 2
    about = read_spec(tmp_path / "best.safetensors").about
    assert about["scores"]["validation"]["f"] == max(row.get("f", 0) for row in rows)
    assert about["data"] == [bars.name]
    scored = textdet("eval", "--labels", bars, "-m", result.stdout.strip(), "--json")
    assert json.loads(scored.stdout)["f"] >= 0.9


def test_a_killed_run_resumes_to_the_same_weights(textdet, bars, tmp_path):
    arguments = ["train", *SCRATCH, *SMALL, "--data", bars, "--steps", 60, "--set", "val_images=0"]
    assert textdet(*arguments, "--out", tmp_path / "whole").exit_code == 0

    broken = tmp_path / "broken"
    command = [Path(sys.executable).with_name("textdet"), *map(str, arguments), "--out", broken]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (broken / "metrics.jsonl").exists():
            time.sleep(0.005)
        process.send_signal(signal.SIGTERM)
        assert "textdet train --resume" in process.stderr.read()
    assert metrics(broken)[-1]["step"] < 60
    with (broken / "metrics.jsonl").open("a") as file:
        file.write('{"step": 9')  # as a hard kill would leave it

    assert textdet("train", "--resume", "--out", broken, "--threads", 1).exit_code == 0
    whole, resumed = (load_file(tmp_path / run / "last.safetensors") for run in ("whole", "broken"))
    torch.testing.assert_close(resumed, whole, rtol=0, atol=0)
    steps = [row["step"] for row in metrics(broken)]
    assert steps == sorted(set(steps))


def test_resume_applies_a_new_length_and_refuses_other_changes(textdet, bars, tmp_path):
    start = ["train", *SCRATCH, *SMALL, "--data", bars, "--out", tmp_path]
    assert textdet(*start, "--steps", 5).exit_code == 0
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for arguments, cause in (
        ([], "already exists"),
        (["--resume", "--set", "learning_rate=1"], "cannot change learning_rate"),
        (["--resume", "--init", "tk-lite"], "cannot change --init"),
    ):
        result = textdet(*start, *arguments)
        assert (result.exit_code, cause in result.stderr) == (1, True)
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before

    assert textdet(*start, "--resume", "--steps", 6).exit_code == 0
    assert (metrics(tmp_path)[-1]["step"], "f" in metrics(tmp_path)[-1]) == (6, True)


def test_minutes_ends_the_run(textdet, bars, tmp_path):
    textdet("train", *SCRATCH, *SMALL, "--data", bars, "--out", tmp_path, "--minutes", 0.02)
    last = metrics(tmp_path)[-1]
    assert last["seconds"] >= 1.2
    assert "f" in last


@pytest.mark.parametrize("start", [[], ["tk-lite", "--init", "tk-lite"]])
def test_init_and_fine_tuning_start_from_the_bundled_weights(textdet, bars, tmp_path, start):
    result = textdet("train", *start, *SMALL, "--data", bars, "--out", tmp_path, "--steps", 1)
    assert result.exit_code == 0
    bundled, tuned = map(
        load_file, (locate("tk-lite", ".safetensors"), tmp_path / "last.safetensors")
    )
    change = (bundled["text_head.weight"] - tuned["text_head.weight"]).abs().max()
    assert 0 < change < 0.01


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["tk-heavy"], "unknown recipe 'tk-heavy'"),
        (["tk-text", "--init", "tk-lite"], "tk-lite: does not fit the recipe: its backbone"),
        ([*SCRATCH, "--set", "batchsize=2"], "did you mean batch_size?"),
        ([*SCRATCH, "--set", "crop_size=100"], "crop_size must be a multiple of 32"),
        ([*SCRATCH, "--set", "batch_size=many"], "batch_size must be a whole number"),
        ([*SCRATCH, "--set", "data_weights=[1,2]"], "one value for each of the 1 data sets"),
    ],
)
def test_a_wrong_request_is_named_and_leaves_no_folder(textdet, bars, tmp_path, arguments, cause):
    result = textdet("train", *arguments, "--data", bars, "--out", tmp_path / "run")
    assert (result.exit_code, cause in result.stderr) == (1, True)
    assert not (tmp_path / "run").exists()


def test_a_loss_that_turns_nan_keeps_the_last_checkpoint(textdet, bars, tmp_path, monkeypatch):
    step = Trainer._step

    def poisoned(self):
        if self.progress.step == 7:
            self.model.network.text_head.bias.data.fill_(torch.nan)
        return step(self)

    monkeypatch.setattr(Trainer, "_step", poisoned)
    result = textdet("train", *SCRATCH, *SMALL, "--data", bars, "--out", tmp_path, "--steps", 10)
    assert (result.exit_code, "nan at step 8" in result.stderr) == (1, True)
    assert all(t.isfinite().all() for t in load_file(tmp_path / "last.safetensors").values())


def test_the_paper_s_recipe_trains(textdet, bars, tmp_path):
    arguments = ["tk-text", "--set", "pretrained=false", "--set", "val_images=0", "--steps", 1]
    assert textdet("train", *arguments, *SMALL, "--data", bars, "--out", tmp_path).exit_code == 0
    assert read_spec(tmp_path / "best.safetensors").architecture.backbone == "resnet101"


@pytest.mark.parametrize("changes", [{"mosaics": 0}, {"mosaics": 1}, {"max_short_side": 80}])
def test_targets_lie_on_the_ink_after_every_warp(bars, changes):
    recipe = TK_LITE.with_values({"colour_jitter": 0, "max_rotation": 40, **changes})
    images, targets = Batches([load_training_data(str(bars))], recipe)[3]
    ink = images[..., 0].reshape(-1, 128, 2, 128, 2).mean((2, 4)) > 150
    text, cared = targets[:, 0] > 0, targets[:, 2] > 0
    assert (ink & text).sum() / ((ink | text) & cared).sum() > 0.9
    assert np.abs(np.argwhere(ink & cared).mean(0) - np.argwhere(text).mean(0)).max() < 1


def test_validation_images_are_never_trained_on():
    kept, held = hold_out(range(1000), 150)
    assert (len(held), sorted(kept + held)) == (150, list(range(1000)))
    assert set(hold_out(range(1000), 100)[1]) < set(held)
    assert hold_out(range(4), 100) == ([0, 1, 2, 3], [])


@pytest.mark.parametrize("recipe", RECIPES.values())
def test_a_recipe_survives_json_and_set(recipe):
    assignments = [f"{key}={json.dumps(value)}" for key, value in recipe.to_dict().items()]
    assert Recipe().with_values(parse_assignments(assignments)) == recipe
    assert recipe.with_values(parse_assignments(["pretrained = False"])).pretrained is False
    with pytest.raises(InputError, match="must be a number"):
        recipe.with_values(parse_assignments(["learning_rate=NaN"]))


def test_muon_takes_torch_s_step():
    torch.manual_seed(0)
    ours, theirs = (torch.zeros(24, 40, requires_grad=True) for _ in range(2))
    optimizers = (
        Muon([ours], 0.1, 0.05),
        torch.optim.Muon([theirs], 0.1, 0.05, adjust_lr_fn="match_rms_adamw"),
    )
    for _ in range(3):
        ours.grad = torch.randn(24, 40)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.05 * theirs.norm()  # theirs computes in bfloat16


def test_words_only_sets_lines_aside():
    words = [Word(np.eye(3, 2), text) for text in ("TOTAL", "THANK YOU", " 9.00 ", None)]
    assert [w.ignore for w in teachable(Sample("a", words), True).words] == [
        False,
        True,
        False,
        False,
    ]


def test_every_setting_is_documented(examples):
    page = (examples.parent / "docs/training.md").read_text(encoding="utf-8")
    assert [key for key in TK_LITE.to_dict() if f"`{key}`" not in page] == ["method"]


def test_crossed_labels_are_repaired_or_set_aside():
    crossed = np.array([[20, 24], [90, 24], [20, 50], [90, 50]], float)
    words = [Word(crossed), Word(np.vstack([crossed, [55, 10]]))]
    quad, other = teachable(Sample("a", words), False).words
    assert (abs(signed_area(quad.polygon)), quad.ignore, other.ignore) == (70 * 26, False, True)


def test_a_damaged_image_is_named_and_skipped_before_the_run(textdet, bars, tmp_path):
    data = shutil.copytree(bars, tmp_path / "data")
    (data / "img_3.png").write_bytes((data / "img_3.png").read_bytes()[:-2000])
    arguments = [*SCRATCH, *SMALL, "--data", data, "--out", tmp_path / "run"]
    result = textdet("train", *arguments, "--steps", 2)
    assert (result.exit_code, "img_3.png" in result.stderr) == (0, True)
    assert "Training on 8 images, validating on 1" in result.stderr

    shutil.copy(bars / "img_3.png", data)
    result = textdet("train", *arguments, "--resume", "--steps", 4)
    assert (result.exit_code, "images have changed" in result.stderr) == (1, True)
