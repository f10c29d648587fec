"""Kafka as a transport: topics, messages, and clients that lose nothing."""
