from tests.adapters.conftest import gate, no_real_secrets

__all__ = ["gate", "no_real_secrets"]
