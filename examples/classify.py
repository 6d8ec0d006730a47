"""Prints the five likeliest ImageNet classes of each picture, by ResNet-50."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

import common
import compute_api as ca
from compute_api.dtypes import HostArray
from networks import resnet

if TYPE_CHECKING:
    from PIL import Image

MODEL = "microsoft/resnet-50"
TOLERANCE = 1e-3  # On probabilities.


def open_picture(path: str | None) -> Image.Image:
    """The picture at `path`, upright and in RGB, or else a photo that scikit-learn ships."""
    from PIL import Image, ImageOps

    if path is None:
        from sklearn.datasets import load_sample_image

        return Image.fromarray(load_sample_image("china.jpg"))
    try:
        with Image.open(path) as picture:
            return ImageOps.exif_transpose(picture).convert("RGB")
    except (OSError, Image.DecompressionBombError) as error:
        raise common.UsageError(f"cannot read the picture {path}: {error}") from error


def pixels(picture: Image.Image, settings: dict[str, Any]) -> HostArray:
    """The middle of `picture`, scaled and normalised as the model was trained, as NHWC."""
    size = settings["size"] if isinstance(settings["size"], int) else min(settings["size"].values())
    if max(picture.size) > 100 * min(picture.size):
        raise common.UsageError(f"the picture is {picture.size}; expected sides within 100 to 1")
    shorter = int(size / settings["crop_pct"])
    width, height = (int(shorter * side / min(picture.size)) for side in picture.size)
    top, left = (height - size) // 2, (width - size) // 2
    scaled = np.asarray(picture.resize((width, height), settings["resample"]))
    middle = scaled[None, top : top + size, left : left + size] / 255
    return np.asarray((middle - settings["image_mean"]) / settings["image_std"], np.float32)


def top_five_with_transformers(source: str, picture: Image.Image) -> tuple[HostArray, HostArray]:
    """The probabilities and classes that Hugging Face transformers gives, from the picture on."""
    import torch
    import transformers

    inputs = transformers.ConvNextImageProcessorPil.from_pretrained(source)(picture)
    model = transformers.ResNetForImageClassification.from_pretrained(source, dtype=torch.float32)
    with torch.no_grad():
        best = model(torch.tensor(np.array(inputs["pixel_values"]))).logits[0].softmax(0).topk(5)
    return best.values.numpy(), best.indices.numpy()


def main(arguments: Sequence[str] | None = None) -> bool:
    parser = common.option_parser(__doc__, MODEL, "also run Hugging Face transformers")
    parser.add_argument("pictures", nargs="*", metavar="picture", help="default: a sample photo")
    options = parser.parse_args(arguments)
    backend, files = ca.get_backend(options.backend), common.ModelFiles(options.model)
    config, settings = files.config("resnet"), files.json("preprocessor_config.json")
    if config["layer_type"] != "bottleneck":
        raise common.UsageError(f"{options.model} has no bottleneck blocks; expected a ResNet-50")
    weights = {k: backend.buffer(v) for k, v in resnet.arrange(files.weights("resnet.")).items()}

    @ca.jit(backend=backend)
    def top_five(f: ca.Function, w: Any, images: ca.Value) -> Sequence[ca.Value]:
        return f.top_k(f.softmax(resnet.logits(f, config, w, images)[0]), k=5)

    verdicts = []
    for path in options.pictures or [None]:
        picture = open_picture(path)
        chances, classes = map(np.asarray, top_five(weights, pixels(picture, settings)))
        print(path or "The sample photo, china.jpg from scikit-learn")
        for chance, label in zip(chances, classes, strict=True):
            print(f"  {chance:6.1%}  {config['id2label'][str(label)]}")
        if options.check:
            their_chances, their_classes = top_five_with_transformers(options.model, picture)
            gap = np.abs(chances - their_chances).max()
            same = np.array_equal(classes, their_classes) and bool(gap <= TOLERANCE)
            verdicts.append(common.verdict(f"the top five of transformers, to {gap:.1e}", same))
    return all(verdicts)


if __name__ == "__main__":
    common.run(main)
