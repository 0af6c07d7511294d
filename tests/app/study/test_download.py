"""Every request here goes to a server that the test starts on this machine."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pandas as pd
import pytest

from pacmargin.runtime.errors import InputError
from pacmargin.study import download
from pacmargin.study.download import UCI_IDS, download_sets
from pacmargin.study.sets import load_folder


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(self.path)
        body = self.server.pages.get(self.path)
        if body is None:
            self.send_error(404)
            return
        self.send_response(200)
        self.send_header("Content-Length", str(len(body) + self.server.withheld.get(self.path, 0)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *arguments):
        pass


class Repository(HTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.pages, self.withheld, self.requests = {}, {}, []
        self.root = f"http://127.0.0.1:{self.server_port}"
        self.api = f"{self.root}/api/dataset"

    def offer(self, name, table, **changes):
        """As UCI does: an id column, the target under its own name, and roles in the metadata."""
        number = UCI_IDS[name]
        served = table.rename(columns={"class": "Kind"}).iloc[:, np.roll(range(table.shape[1]), 1)]
        served.insert(0, "Id", range(len(table)))
        roles = {"Id": "ID", "Kind": "Target"}
        data = {
            "uci_id": number,
            "data_url": f"{self.root}/static/public/{number}/data.csv",
            "variables": [{"name": c, "role": roles.get(c, "Feature")} for c in served],
        }
        answer = {"status": 200, "data": data | changes}
        self.pages[f"/api/dataset?id={number}"] = json.dumps(answer).encode()
        self.pages[f"/static/public/{number}/data.csv"] = served.to_csv(index=False).encode()


@pytest.fixture
def server(monkeypatch):
    with Repository() as repository:
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(download, "UCI_API", repository.api)
        thread = threading.Thread(target=repository.serve_forever, args=(0.01,))
        thread.start()
        yield repository
        repository.shutdown()
        thread.join()


def made_up(rows, features, classes=(1, 2)):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.integers(1, 10, (rows, features))).add_prefix("f").astype(str)
    return table.assign(**{"class": np.resize(classes, rows)})


GLASS_API, GLASS_CSV = "/api/dataset?id=42", "/static/public/42/data.csv"


def test_a_set_is_fetched_once_and_its_cache_is_a_data_folder(server, tmp_path):
    table = made_up(214, 9)
    server.offer("glass", table)
    (first,) = download_sets(["glass"], tmp_path, server.api)
    (again,) = download_sets(["glass"], tmp_path, server.api)
    assert server.requests == [GLASS_API, GLASS_CSV]
    assert np.array_equal(first.X, (table.iloc[:, :9].astype(float) - 1) / 8)
    assert first.y.tolist() == [1, -1] * 107
    assert first.fingerprint == again.fingerprint == load_folder(tmp_path, None)[0].fingerprint


def test_a_damaged_cache_is_fetched_again(server, tmp_path):
    server.offer("glass", made_up(214, 9))
    (tmp_path / "glass.csv.gz").write_text("a,class\n" + "1,x\n2,y\n" * 5)
    assert download_sets(["glass"], tmp_path, server.api)[0].X.shape == (214, 9)


def test_ucis_tables_are_cut_down_to_the_papers(server, tmp_path):
    cancer, mushroom = made_up(699, 9), made_up(8124, 22).replace("[0-9]", "t", regex=True)
    cancer.iloc[:16, 5] = mushroom.iloc[:2480, 10] = ""
    server.offer("breastcancer", cancer)
    server.offer("mushroom", mushroom)
    server.offer("waveform", made_up(5000, 21, [0] * 1657 + [1] * 1647 + [2] * 1696))
    server.offer("image", made_up(2310, 19, range(1, 8)))
    names = ["breastcancer", "mushroom", "waveform", "image"]
    sets = download_sets(names, tmp_path, server.api)
    assert [len(data.y) for data in sets] == [683, 8124, 3304, 2310]
    # Brickface, cement and foliage come first by name; Statlog numbers them 1, 4 and 3.
    assert sets[3].y[:7].tolist() == [1, -1, 1, 1, -1, -1, -1]


FAULTS = {
    "HTTP Error 404": lambda server: server.pages.pop(GLASS_CSV),
    "bytes short": lambda server: server.withheld.update({GLASS_CSV: 3}),
    r"\(213, 9\).*Table 1": lambda server: server.offer("glass", made_up(213, 9)),
    r"\(214, 10\).*Table 1": lambda server: server.offer("glass", made_up(214, 10)),
    "cell is missing": lambda server: server.offer("glass", made_up(214, 9).replace("3", "")),
    "no CSV file": lambda server: server.offer("glass", made_up(214, 9), data_url=None),
    "no http": lambda server: server.offer("glass", made_up(214, 9), data_url="data.csv"),
    "not the features": lambda server: server.pages.update({GLASS_CSV: b"<html>busy</html>"}),
    "no description": lambda server: server.pages.update({GLASS_API: b"<html>busy</html>"}),
    "Withdrawn": lambda server: server.pages.update(
        {GLASS_API: b'{"status": 404, "message": "Withdrawn"}'}
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_failure_leaves_no_file_and_names_the_way_round(server, tmp_path, fault):
    server.offer("glass", made_up(214, 9))
    FAULTS[fault](server)
    with pytest.raises(InputError, match=f"cannot download glass.*{fault}.*--data"):
        download_sets(["glass"], tmp_path, server.api)
    assert list(tmp_path.iterdir()) == []


def test_authorities_are_known_where_the_system_has_none(server, tmp_path, monkeypatch):
    for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    contexts, urlopen = [], download.urlopen
    monkeypatch.setattr(
        download,
        "urlopen",
        lambda url, **how: contexts.append(how["context"]) or urlopen(url, **how),
    )
    server.offer("glass", made_up(214, 9))
    download_sets(["glass"], tmp_path, server.api)
    assert [len(each.get_ca_certs()) > 50 and each.check_hostname for each in contexts] == [
        True
    ] * 2


def test_pima_is_not_asked_for(server, tmp_path):
    with pytest.raises(InputError, match="--data"):
        download_sets(["glass", "pima"], tmp_path, server.api)
    assert server.requests == []


def test_the_command_downloads(server, cli, tmp_path):
    options = ["--sets", "glass", "--degrees", "1", "--repeats", "1", "-o", tmp_path / "out"]
    source = ["--download", "--uci-url", server.api, "--cache", tmp_path / "cache"]
    failed = cli("study", *source, *options)
    assert (failed.code, "--data" in failed.err) == (2, True)
    assert list(tmp_path.iterdir()) == []
    server.offer("glass", made_up(214, 9))
    assert cli("study", *source, *options, "--json").json["sets"][0]["rows"] == 214
