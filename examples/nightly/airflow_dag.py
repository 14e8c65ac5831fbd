"""Airflow 3: labels are published only if the gate exits 0. Keep this beside the config."""

from datetime import UTC, datetime
from pathlib import Path

from airflow.providers.standard.operators.bash import BashOperator
from airflow.sdk import DAG

with DAG(
    "nightly_reliability", schedule="@daily", start_date=datetime(2025, 1, 1, tzinfo=UTC)
) as dag:
    # The last line of output is the summary, which Airflow keeps as the task's XCom.
    gate = BashOperator(
        task_id="gate",
        cwd=str(Path(__file__).parent),
        bash_command="reliability-checks run --history runs --report reports/tonight.json",
    )
    gate >> BashOperator(task_id="publish", bash_command="echo Publish the labels here.")
