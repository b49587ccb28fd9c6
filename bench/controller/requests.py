"""Creates or refreshes many ConfigMaps, with as many requests at once as the controller sends.

usage: requests.py create|refresh NAMESPACE COUNT
       requests.py namespaces|copies PREFIX COUNT, for as many namespaces, or one ConfigMap in each
"""

import http.client
import json
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

CONNECTIONS = 8
# The source's first value, "first", as a Secret holds it.
FIRST_VALUE = "Zmlyc3Q="

action, namespace, count = sys.argv[1], sys.argv[2], int(sys.argv[3])
config = json.loads(subprocess.check_output(["kubectl", "config", "view", "--raw", "-o", "json"]))
cluster, token = config["clusters"][0]["cluster"], config["users"][0]["user"]["token"]
path = f"/api/v1/namespaces/{namespace}/configmaps"


def request(number: int) -> tuple[str, str, str, dict]:
    name, home = f"target-{number}", f"{namespace}-{number}"
    if action == "namespaces":
        return "POST", "/api/v1/namespaces", "application/json", {"metadata": {"name": home, "labels": {"bench": namespace}}}
    if action == "copies":
        return "POST", f"/api/v1/namespaces/{home}/configmaps", "application/json", {"metadata": {"name": "bare"}}
    if action == "create":
        return "POST", path, "application/json", {"metadata": {"name": name}, "data": {"value": FIRST_VALUE}}
    return "PATCH", f"{path}/{name}?fieldManager=inlay-refresh", "application/merge-patch+json", {}


def send_share(first: int) -> None:
    context = ssl.create_default_context(cafile=cluster["certificate-authority"])
    connection = http.client.HTTPSConnection(cluster["server"].removeprefix("https://"), context=context)
    for number in range(first, count, CONNECTIONS):
        method, url, content_type, body = request(number)
        headers = {"Authorization": f"Bearer {token}", "Content-Type": content_type}
        connection.request(method, url, json.dumps(body), headers)
        response = connection.getresponse()
        text = response.read()
        if response.status >= 300:
            raise RuntimeError(text)


with ThreadPoolExecutor(CONNECTIONS) as pool:
    list(pool.map(send_share, range(CONNECTIONS)))
