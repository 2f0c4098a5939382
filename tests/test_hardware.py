import pytest
import torch

from bench.errors import UserError
from bench.hardware import devices


@pytest.fixture
def cards(monkeypatch):
    def install(*capabilities, driver_works=True):
        monkeypatch.setattr(torch.cuda, "is_available", lambda: driver_works)
        monkeypatch.setattr(torch.cuda, "device_count", lambda: len(capabilities))
        monkeypatch.setattr(torch.cuda, "get_device_capability", capabilities.__getitem__)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_100", "sm_75", "sm_90a"])

    return install


def test_a_card_older_than_torchs_build_is_passed_over(cards):
    cards((7, 0), (7, 5), (12, 0))
    assert devices(None) == ["cuda:1", "cuda:2"]
    with pytest.raises(UserError, match="no device cuda:0"):
        devices("cuda:0")


def test_without_a_working_driver_the_default_is_the_cpu(cards):
    cards((9, 0), driver_works=False)
    assert devices(None) == ["cpu"]
