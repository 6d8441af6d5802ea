"""seaborn's themes and palettes, without the second that the rest of it takes to import.

`import seaborn` loads scipy.stats and ipywidgets, for plots that we do not draw. Here the package's
own start-up waits until someone asks it for more, as `sns.histplot` does.
"""

import sys
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from typing import Any


def _defer_the_package() -> None:
    spec: Any = find_spec("seaborn")
    package = sys.modules["seaborn"] = module_from_spec(spec)
    for part in ("rcmod", "cm"):  # `cm` registers palettes such as "rocket"
        import_module(f"seaborn.{part}")

    def finished() -> Any:
        del package.__getattr__, package.__dir__
        spec.loader.exec_module(package)
        return package

    vars(package)["__getattr__"] = lambda name: getattr(finished(), name)
    vars(package)["__dir__"] = lambda: dir(finished())


if "seaborn" not in sys.modules:
    _defer_the_package()
set_theme = import_module("seaborn.rcmod").set_theme
color_palette = import_module("seaborn.palettes").color_palette
