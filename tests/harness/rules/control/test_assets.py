"""Producers and consumers of assets."""


def test_assets_without_a_producer(assert_marked):
    source = """
with DAG("producer"):
    step("a", outlets=[Asset("s3://lake/orders_eu.csv"), Asset("file:///lake/stock.csv")])
    step("b", outlets=[Asset(name="prices", uri="file:///prices"), AssetAlias("exports")])
    step("publish_rates", inlets=[Asset("rates")])  # !
    step("export_ledger", inlets=[Asset("ledger")])
    step("build_report", inlets=[Asset("ledger")])
    step("c", outlets=["returns"])  # !
    step("build_edge", inlets=[Asset("ledger")])

@asset(schedule="@daily")
def customers(): ...

def consume(schedule):
    with DAG(f"consumer_{len(seen)}", schedule=schedule):
        seen.append(step("a"))

seen = []
consume([Asset("s3://lake/order_eu.csv")])  # !
consume(Asset("file:///lake/stock.parquet") | Asset("s3://lake/orders_eu.csv"))  # !
consume(Asset.ref(name="file:///prices"))  # !
consume(AssetAlias("export"))  # !
consume(AssetOrTimeSchedule(timetable=CronTriggerTimetable("@daily", timezone="UTC"), assets=[
    customers,
    Asset("Customer"),  # !
]))
consume([Asset("rates"), Asset("returns")])

consume([Asset("s3://lake/orders_us.csv"), Asset("gs://lake/orders_eu.csv"), Asset("ledger")])
consume(Asset.ref(name="prices") & Asset.ref(uri="file:///prices") & AssetAlias("exports"))
consume([Asset("price")])
"""
    settings = {"pyproject.toml": '[tool.dag-gate]\nexternal-assets = ["price"]\n'}
    assert_marked("asset-without-producer", source, settings)


def test_a_producer_that_forgot_its_outlet(assert_marked):
    producer = """
    from airflow.sdk import DAG, task
    from catalog import ORDERS

    with DAG("producer"):
        task.bash(lambda: f"dump > {ORDERS.uri}", task_id="write_orders")()  # !
    """
    catalog = 'from airflow.sdk import Asset\nORDERS = Asset("orders")\n'
    source = 'with DAG("consumer", schedule=[Asset("orders")]): step("a")'
    others = {"producer.py": producer, "catalog.py": catalog}
    assert_marked("asset-without-producer", source, others)


def test_conflicting_assets(assert_marked):
    source = """
with DAG("name_only", schedule=[Asset("orders")]): step("a")  # !
with DAG("uri_only", schedule=[Asset("file:///orders")]): step("a")  # !
with DAG("reference", schedule=[Asset.ref(name="orders")]): step("a")
with DAG("producer"): step("a", outlets=[Asset(name="orders", uri="file:///orders")])
"""
    assert_marked("asset-conflict", source)


def test_events_without_outlets(assert_marked):
    source = """
def write(outlet_events):
    outlet_events[Asset("orders")].extra = {"rows": 1}

with DAG("orders"):
    PythonOperator(task_id="a", python_callable=write)  # !
    PythonOperator(task_id="b", python_callable=write, outlets=[Asset("orders")])
"""
    assert_marked("asset-event-without-outlet", source)


def test_assets_that_come_from_outside(assert_marked):
    source = """
from airflow.providers.standard.triggers.file import FileDeleteTrigger

watcher = AssetWatcher(name="drop", trigger=FileDeleteTrigger(filepath="a"))
with DAG("watched", schedule=[Asset("order", watchers=[watcher])]):
    step("a")

with DAG("consumer", schedule=[Asset("prices"), Asset("rates"), Asset("stock")]):
    step("refresh_prices", inlets=[Asset("prices")])

with DAG("readers"):
    step("a", outlets=[Asset("orders")])
    step("check_rates", inlets=[Asset("rates")])
    step("build_stock", inlets=[Asset("stock")], outlets=[Asset("levels")])
"""
    assert_marked("asset-without-producer", source)
