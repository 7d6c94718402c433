from dataclasses import dataclass

import pytest

from dag_gate.secrets import Secrets, excerpt

S = "Walrus-Tango-4417"
# Joined here, so that no scanner takes this file for a leak.
TAIL = "q7Zr2LmX9vKd4TbN8sWc1HyF6gJp3UeA5oRi"


@pytest.fixture
def write(tmp_path):
    def write(text, name="dag.py"):
        (tmp_path / name).write_text(text, newline="")
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "code",
    [
        'connect(host="db", password="@@")',
        'DB_PASSWORD: str = "@@"',
        'user, db_pass = "me", "@@"',
        'self.clientSecret = "@@"',
        'API_KEY_PROD = b"@@"',
        'os.environ["PGPASSWORD"] = "@@"',
        'env = {"AWS_SECRET_ACCESS_KEY": "@@"}',
        'headers = {"Authorization": "Bearer @@"}',
        'headers = {"X-Api-Key": "@@"}',
        'value = "@@"\nheaders = {"Authorization": f"Token {value}"}',
        'value = "@@"\nconnect(password=value)',
        'value = "@@"\nurl = f"postgresql://me:{value}@{host}/db"',
        'params = {"api_token": Param("@@", type="string")}',
        'Variable.get("db_password", default="@@")',
        'Variable.set("api_key", "@@")',
        'token = os.getenv("A", "@@")',
        'token = os.getenv("A") or "@@"',
        'def connect(user, password="@@"): ...',
        'get(url, auth=("me", "@@"))',
        'smtp.login("me", "@@")',
        'V1EnvVar(name="DB_PASSWORD", value="@@")',
        'env = [{"name": "API_TOKEN", "value": "@@"}]',
        'arguments = ["--user", "me", "--password", "@@"]',
        'url = "postgresql://me:@@@db:5432/crm"',
        'url = "redis://:@@@cache"',
        'url = "https://api.acme.io/v1?api_key=@@&page=1"',
        'dsn = "Server=db;Uid=me;Pwd=@@;"',
        'dsn = "host=db password=@@"',
        'command = "export PGPASSWORD=@@ && psql"',
        'command = "psql ${PGPASSWORD:-@@}"',
        'command = "mysqldump -u me -p@@ crm"',
        "command = \"sshpass -p '@@' scp a b\"",
        'command = "curl -s -u me:@@ https://acme.io"',
        "command = \"curl -H 'Authorization: Bearer @@' https://acme.io\"",
        "command = \"curl -H 'X-API-Key: @@' https://acme.io\"",
        'command = "load --token @@"',
        "command = \"{{ var.value.get('api_key', '@@') }}\"",
        "sql = \"CREATE USER u IDENTIFIED BY '@@'\"",
        'extra = \'{"private_token": "@@"}\'',
        '# password = "@@"',
    ],
)
def test_a_secret_is_found_on_its_line_and_masked(write, code):
    path = write("import os\n" + code.replace("@@", S, 1))
    assert [it.location.line for it in Secrets([path]).found] == [2]
    assert excerpt(path, 2) == code.split("\n")[0].replace("@@", "***", 1)


@pytest.mark.parametrize(
    "token",
    [
        "AKIA" + TAIL[:16].upper(),
        "ghp_" + TAIL,
        "xoxb-" + "2048193746-" + TAIL,
        "sk_live_" + TAIL,
        "https://hooks.slack.com/services/T01/B02/" + TAIL,
        f"-----BEGIN PRIVATE KEY-----\n{TAIL}{TAIL}\n-----END PRIVATE KEY-----",
    ],
)
def test_a_token_is_known_by_its_shape(write, token):
    path = write(f'send("""{token}""")')
    assert [it.location.line for it in Secrets([path]).found] == [1]
    assert TAIL[:16].lower() not in (excerpt(path, 1) + excerpt(path, 2)).lower()


@pytest.mark.parametrize(
    "code",
    [
        'password = ""',
        'password = "{{ conn.db.password }}"',
        'password = "${DB_PASSWORD}"',
        'password = "<password>"',
        'password = "changeme"',
        'password = "your-password-1"',
        'password = "********"',
        'password = "DB_PASSWORD"',
        'password = "/run/secrets/db1"',
        'password = conf.get("smtp", "smtp_pw_2")',
        'password = f"{prefix}-a8f3k2m9"',
        'password_file = "a8f3k2m9x"',
        'PASSWORD_VARIABLE = "crm_db_password"',
        'DB_PASSWORD = "warehouse"\nVariable.get(DB_PASSWORD)',
        'secret = "prod/crm/db-credentials-v2"',
        'Secret("env", "DB_PASSWORD", secret="airflow-secrets", key="password")',
        'private_key = "id_ed25519"',
        'secret_id = "a8f3k2m9x7"',
        'secret = "arn:aws:secretsmanager:eu-west-1:123456789012:secret:db-a8F3k2"',
        'next_page_token = "CiAKGjBpNDd2Nmp2"',
        'token_url = "https://acme.io/oauth2/token"',
        's3_key = "exports/2025/a8f3k2m9.csv"',
        'idempotency_key = "a8f3k2m9x7a8f3k2m9x7a8f3k2m9x7"',
        'columns = {"password": "varchar(255)", "api_key": "string", "token": "redact"}',
        'routes = {"reset_password": "send_email"}',
        'first_pass = "cleanup"',
        'url = "postgresql://airflow:airflow@postgres/airflow"',
        'url = f"postgresql://{user}:{password}@db"',
        'url = "postgresql://user:password@host:5432/db"',
        'url = "abfss://data@account.dfs.core.windows.net:443/a@b"',
        'command = "PGPASSWORD=$DB_PASSWORD psql -p5432"',
        'command = "mysql -p$PW -P3306 && mkdir -p out1"',
        'command = "docker login --password-stdin registry1.acme.io"',
        "command = \"curl -H 'Authorization: Bearer $TOKEN'\"",
        'sql = "update users set password = new_hash where token = :token"',
        'doc = "The password: rotated monthly. Bearer authentication is used."',
        'key = "AKIA" "IOSFODNN7EXAMPLE"',
    ],
)
def test_lookalikes_are_left_alone(write, code):
    assert Secrets([write(code)]).found == ()


def test_the_line_is_exact_in_a_long_string_with_a_bom_and_crlf(write):
    path = write(f'\ufeffcommand = """\r\nset -e\r\nexport API_TOKEN={S}\r\n"""\r\n')
    assert [it.location.line for it in Secrets([path]).found] == [3]


def test_a_secret_that_is_written_in_pieces_is_masked(write):
    path = write(f'api_key = "{TAIL[:20]}" + "{TAIL[20:]}"')
    assert excerpt(path, 1) == 'api_key = "***" + "***"'


def test_redaction_reaches_every_string_but_paths(write):
    @dataclass(frozen=True)
    class Fact:
        path: str
        notes: dict

    secrets = Secrets([write('connect(password="sunshine")')])
    fact = Fact("/sunshine/a.py", {"a": ("got 'sunshine'", "sunshine_hours", 1)})
    assert secrets.redact(fact) == Fact("/sunshine/a.py", {"a": ("got '***'", "sunshine_hours", 1)})


def test_secrets_from_outside_the_code_are_masked_and_not_reported(write, monkeypatch):
    monkeypatch.setenv("CRM_TOKEN", TAIL)
    secrets = Secrets([write(f"DB_PASSWORD={S}", ".env")])
    assert secrets.found == ()
    assert secrets.redact(f"{TAIL} {S} ftp://me:Otter91@host") == "*** *** ftp://me:***@host"
