"""From the config to a broker, and staying with it through outages."""

import logging
import os
import ssl
from collections.abc import Callable
from pathlib import Path
from threading import Event
from typing import Any

from kafka.errors import KafkaError

from telluria.ingest.kafka.broker import Broker
from telluria.models.errors import InputError
from telluria.monitor.config.file import Config
from telluria.monitor.config.kafka import KafkaSettings
from telluria.monitor.config.section import reveal

log = logging.getLogger("telluria")

_RETRY_S = 1


def kafka_settings(config: Config) -> KafkaSettings:
    """The config's `[kafka]`, which must be there."""
    if config.kafka is None:
        raise InputError("separate roles need a [kafka] section in the config")
    return config.kafka


def _tls(settings: KafkaSettings) -> ssl.SSLContext:
    password = reveal(settings.key_password) if settings.key_password else ""
    try:
        context = ssl.create_default_context(cafile=settings.ca_file)
        if settings.certificate:
            context.load_cert_chain(settings.certificate, settings.key_file, password)
    except OSError as error:
        raise InputError(f"kafka.ca_file, certificate or key_file cannot be used: {error.strerror}") from None
    return context


def broker_of(config: Config) -> Broker:
    """The cluster that the config names. Nothing is connected yet."""
    settings = kafka_settings(config)
    connection: dict[str, Any] = {
        "bootstrap_servers": list(settings.servers),
        "security_protocol": ("SASL_" if settings.sasl else "") + ("SSL" if settings.tls else "PLAINTEXT"),
    }
    if settings.tls:
        connection["ssl_context"] = _tls(settings)
    if settings.password:
        connection["sasl_mechanism"], connection["sasl_plain_username"] = settings.sasl, settings.username
        connection["sasl_plain_password"] = reveal(settings.password)
    return Broker(
        connection, settings.prefix, settings.partitions, settings.replicas, settings.retention // 1000
    )


def show_life() -> None:
    """Touch the file that a container's health check watches, if one is named."""
    if name := os.environ.get("TELLURIA_ALIVE_FILE"):
        Path(name).touch()


def persist(work: Callable[[], None], stop: Event, failed: Callable[[str], None] = lambda why: None) -> None:
    """Run `work`, which makes its own clients and starts from what is durable, until Kafka lets it finish."""
    while not stop.is_set():
        try:
            return work()
        except KafkaError as error:
            if not stop.is_set():
                log.warning("connecting to Kafka again, after %s", error)
                failed(str(error))
                stop.wait(_RETRY_S)
