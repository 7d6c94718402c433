"""Slips are told from siblings."""

import pytest

from dag_gate.names import Names


@pytest.mark.parametrize(
    ("written", "known"),
    [
        ("shipping_label", "shipping_labels"),
        ("Shipping-Labels", "shipping_labels"),
        ("shippinglabels", "shipping_labels"),
        ("shiping_labels", "shipping_labels"),
        ("shipping_lables", "shipping_labels"),
        ("shipping_labels_dag", "shipping_labels"),
        ("warehause_load", "warehouse_load"),
        ("delivery_report", "deliveries_report"),
        ("orders_load", "load_orders"),
        ("s3a://lake/orders", "s3://lake/orders"),
    ],
)
def test_slips(written, known):
    assert Names([known, "other"]).meant_by(written) == [known]


@pytest.mark.parametrize(
    ("written", "known"),
    [
        ("orders_us", "orders_eu"),
        ("orders_uk", "orders_us"),
        ("orders_east", "orders_west"),
        ("load_2026", "load_2025"),
        ("orders_v1", "orders_v2"),
        ("shard_b", "shard_a"),
        ("orders_import", "orders_export"),
        ("upload_orders", "unload_orders"),
        ("gcs_to_s3", "s3_to_gcs"),
        ("sales_iran", "sales_iraq"),
        ("orders_archive", "orders"),
        ("gs://lake/orders", "s3://lake/orders"),
    ],
)
def test_siblings(written, known):
    assert Names([known], unclaimed=[known]).meant_by(written) == []


def test_a_qualifier_is_a_slip_only_if_the_known_name_is_unclaimed():
    assert Names(["orders_v2"]).meant_by("orders") == []
    assert Names(["orders_v2"], unclaimed=["orders_v2"]).meant_by("orders") == ["orders_v2"]
