"""Assets whose producers and consumers do not meet."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from dag_gate.config import Config
from dag_gate.model.control import AssetUse
from dag_gate.model.dags import Dag, Project, Task
from dag_gate.model.findings import Problem, Severity
from dag_gate.names import Names, mentions, words
from dag_gate.rules.cross_dag.links import Links
from dag_gate.rules.registry import rule

# What `export_orders` reads may well be called "orders", so such an inlet is no slip.
_MOVING = "export upload ingest"
_WRITING = f"write publish produce update refresh save build rebuild generate {_MOVING}"


class _Catalog:
    """Who updates which asset, and the signs that someone meant to."""

    def __init__(self, links: Links) -> None:
        self.producers: dict[tuple[str, str], set[str]] = {}
        self.writers: dict[str, tuple[str, Task]] = {}
        for dag, task in links.tasks():
            for key in (key for asset in task.control.outlets for key in _keys(asset)):
                self.producers.setdefault(key, set()).add(dag.dag_id)
            self.writers |= dict.fromkeys(task.control.text_outlets, (dag.dag_id, task))
            if not task.control.outlets and mentions(task.task_id, _WRITING):
                own = {asset.label for asset in dag.control.assets}
                inlets = () if mentions(task.task_id, _MOVING) else task.control.inlets
                for asset in (*inlets, *dag.control.idle_assets):
                    if asset.label not in own and _concerns(task.task_id, asset):
                        self.writers[asset.label] = dag.dag_id, task
        scheduled = [asset for dag in links.dags.values() for asset in dag.control.assets]
        self.watched = {key for asset in scheduled if asset.is_watched for key in _keys(asset)}
        consumed = {text for asset in scheduled for _, text in _keys(asset)}
        self.makers: dict[str, set[str]] = {}
        for (_, text), dag_ids in self.producers.items():
            self.makers.setdefault(text, set()).update(dag_ids)
        self.names = Names(self.makers, unclaimed=self.makers.keys() - consumed)

    def has_source(self, asset: AssetUse) -> bool:
        """Tell whether anything in the project updates an asset."""
        return any(key in self.producers or key in self.watched for key in _keys(asset))

    def meant_by(self, asset: AssetUse, dag: Dag) -> str | None:
        """Return what another DAG produces that the asset is a slip of."""
        near = (known for _, text in _keys(asset) for known in self.names.meant_by(text))
        return next((known for known in near if self.makers[known] != {dag.dag_id}), None)


@rule("asset-without-producer", Severity.ERROR)
def asset_without_producer(project: Project, config: Config) -> Iterator[Problem]:
    """A DAG is scheduled on an asset that nothing updates, so it is never triggered.

    The producer may live in another repository, so this is only reported on evidence of a slip: a
    near miss of an asset that is produced, or a task that is named for writing the asset and does
    not have it in its `outlets`. List an asset under `external-assets` if it is real.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("ingest", schedule="@daily"):
        BashOperator(task_id="write", bash_command="get-clicks", outlets=[Asset("ad_clicks")])

    with DAG("attribution", schedule=[Asset("ad-clicks")]):
        BashOperator(task_id="credit", bash_command="credit-campaigns")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("ingest", schedule="@daily"):
        BashOperator(task_id="write", bash_command="get-clicks", outlets=[Asset("ad_clicks")])

    with DAG("attribution", schedule=[Asset("ad_clicks")]):
        BashOperator(task_id="credit", bash_command="credit-campaigns")
    ```
    """
    links = Links(project)
    scheduled = [(dag, asset) for dag in links.dags.values() for asset in dag.control.assets]
    if not scheduled:
        return
    catalog = _Catalog(links)
    for dag, asset in scheduled:
        if catalog.has_source(asset) or _is_external(asset, config):
            continue
        location = asset.location
        if meant := catalog.meant_by(asset, dag):
            others = catalog.makers[meant]
            fix = f"Did you mean {meant!r}?"
            if meant == asset.label:
                fix = "It is produced as another kind: name, URI or alias. Share one object."
        elif asset.label in catalog.writers:
            writer_dag, writer = catalog.writers[asset.label]
            others, location = [writer_dag], writer.location_of("inlets")
            fix = f"If {writer.task_id!r} writes it, put it in that task's outlets."
            if asset.label in writer.control.text_outlets:
                location = writer.location_of("outlets")
                fix = "A plain string is no outlet: write Asset(...) around it."
        else:
            continue
        problem = Problem(
            location,
            f"No task has {asset.label!r} in its outlets, so it never triggers {dag.dag_id!r}.",
            f"{fix} If it is updated elsewhere, list it under external-assets in [tool.dag-gate].",
        )
        yield links.between(dag.dag_id, others, problem)


def _keys(asset: AssetUse) -> list[tuple[str, str]]:
    if asset.is_alias:
        return [("alias", asset.name)]
    return [(kind, text) for kind, text in (("name", asset.name), ("uri", asset.uri)) if text]


def _is_external(asset: AssetUse, config: Config) -> bool:
    texts = [text for _, text in _keys(asset)]
    return any(fnmatchcase(text, pattern) for text in texts for pattern in config.external_assets)


def _concerns(task_id: str, asset: AssetUse) -> bool:
    """Tell whether a task's name is about nothing but the asset: `publish_prices`, `write`."""
    topics = [word for word in words(task_id.rpartition(".")[2]) if not mentions(word, _WRITING)]
    about = words(f"{asset.name} {asset.uri} file table data")
    return not topics or topics[-1].removesuffix("s") in {word.removesuffix("s") for word in about}


@rule("asset-conflict", Severity.ERROR)
def asset_conflict(project: Project) -> Iterator[Problem]:
    """Two assets have one name and different URIs, or one URI and different names.

    They are not the same asset, and Airflow only activates one of them. A task that has the other
    among its outlets fails, and a DAG that is scheduled on it never runs. An asset that is given
    only a name has that name as its URI, and the other way round.

    ```python wrong
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("ingest", schedule="@daily"):
        clicks = Asset(name="clicks", uri="file:///data/clicks.csv")
        BashOperator(task_id="write", bash_command="get-clicks", outlets=[clicks])

    with DAG("attribution", schedule=[Asset("clicks")]):
        BashOperator(task_id="credit", bash_command="credit-campaigns")
    ```

    ```python right
    from airflow.providers.standard.operators.bash import BashOperator
    from airflow.sdk import DAG, Asset

    with DAG("ingest", schedule="@daily"):
        clicks = Asset(name="clicks", uri="file:///data/clicks.csv")
        BashOperator(task_id="write", bash_command="get-clicks", outlets=[clicks])

    with DAG("attribution", schedule=[Asset.ref(name="clicks")]):
        BashOperator(task_id="credit", bash_command="credit-campaigns")
    ```
    """
    links = Links(project)
    # Producers come first, so that the finding is at the consumer.
    uses = [(dag, asset) for dag, task in links.tasks() for asset in task.control.outlets]
    uses += [(dag, asset) for dag in links.dags.values() for asset in dag.control.assets]
    uses += [(dag, asset) for dag, task in links.tasks() for asset in task.control.inlets]
    first: dict[tuple[str, str], tuple[Dag, AssetUse]] = {}
    for dag, asset in uses:
        for key in _keys(asset) if asset.name and asset.uri else ():
            owner, known = first.setdefault(key, (dag, asset))
            if (known.name, known.uri) != (asset.name, asset.uri):
                problem = Problem(
                    asset.location,
                    f"The asset with the name {asset.name!r} and the URI {asset.uri!r} clashes "
                    f"with one that has the name {known.name!r} and the URI {known.uri!r}. "
                    "Airflow activates only one, and no update of one reaches the other.",
                    f"Use the name and URI that the DAG {owner.dag_id!r} uses, or Asset.ref().",
                )
                yield links.between(dag.dag_id, [owner.dag_id], problem)
                break


@rule("asset-event-without-outlet", Severity.ERROR)
def asset_event_without_outlet(dag: Dag) -> Iterator[Problem]:
    """A task describes an asset event and has no `outlets`, so no event is recorded.

    `Metadata` and `outlet_events` only add details to the events of declared outlets.

    ```python wrong
    from airflow.sdk import DAG, Asset, Metadata, task

    with DAG("ingest", schedule="@daily"):

        @task
        def write():
            yield Metadata(Asset("clicks"), {"rows": 3})

        write()
    ```

    ```python right
    from airflow.sdk import DAG, Asset, Metadata, task

    with DAG("ingest", schedule="@daily"):

        @task(outlets=[Asset("clicks")])
        def write():
            yield Metadata(Asset("clicks"), {"rows": 3})

        write()
    ```
    """
    for task_id, task in dag.tasks.items():
        if task.control.writes_asset_events and not task.control.outlets:
            yield Problem(
                task.location,
                f"{task_id!r} writes an asset event but has no outlets, so Airflow records no "
                "event and triggers no DAG.",
                "List the asset or its alias in the task's outlets.",
                task_id,
            )
