"""What `subtext doctor` learns about the model. Nothing here downloads."""

from subtext_bot import Finding
from subtext_models import cache, catalog
from subtext_models.errors import ModelError
from subtext_models.hardware import Hardware
from subtext_models.meaning import encoder
from subtext_plugins.respond.approved import read_replies
from subtext_plugins.respond.responder import Responder
from subtext_plugins.respond.settings import RespondSettings


def diagnose(settings: RespondSettings) -> list[Finding]:
    return [*_model(settings), *_approved(settings)]


def _approved(settings: RespondSettings) -> list[Finding]:
    if not settings.approved:
        return []
    try:
        count = len(read_replies(settings.approved))
    except ModelError as error:
        return [Finding("The approved replies do not load.", str(error))]
    note = "" if cache.find(encoder.NAME) else " The first start will download their encoder."
    return [Finding(f"There are {count:,} approved replies.{note}")]


def _model(settings: RespondSettings) -> list[Finding]:
    name = settings.model_name
    try:
        bundle = catalog.find_ready(name)
        if bundle is None:
            return [Finding(f"The model `{name}` will be downloaded at the first start.")]
        model = catalog.open_model(bundle, Hardware(settings.device, settings.threads))
        Responder(model).check(settings)
    except ModelError as error:
        return [Finding(f"The model `{name}` does not load.", str(error))]
    return [Finding(f"The model `{name}` is whole and loads.")]
