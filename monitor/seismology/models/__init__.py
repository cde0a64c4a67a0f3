"""The intensity models. Each module here lists its own in `MODELS`; `monitor.config.shaking` registers their names."""

import importlib
import pkgutil

from monitor.seismology.model import Model

MODELS: dict[str, Model] = {
    model.name: model
    for module in pkgutil.iter_modules(__path__)
    for model in importlib.import_module(f"{__name__}.{module.name}").MODELS
}
