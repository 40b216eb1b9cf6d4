"""The bot's counters, as `/metrics` serves them."""

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.messages = Counter(
            "subtext_messages", "Messages, by outcome", ["platform", "outcome"], registry=registry
        )
        self.faults = Counter(
            "subtext_plugin_faults", "Errors and timeouts", ["plugin", "kind"], registry=registry
        )
        self.seconds = Histogram(
            "subtext_reply_seconds", "Time to answer, waiting included", registry=registry
        )
        self.waiting = Gauge(
            "subtext_queue_length", "Jobs waiting for a worker", ["plugin"], registry=registry
        )
