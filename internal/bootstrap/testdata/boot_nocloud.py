"""Has cloud-init's NoCloud source read the meta-data of a JSON request, and render its templates.

Prints the names of the variables, and each result, which is null if cloud-init drops the template.
"""

import json
import logging
import os
import sys
import tempfile
from unittest import mock

from cloudinit import distros, helpers
from cloudinit.handlers import jinja_template
from cloudinit.sources import DataSourceNoCloud

logging.disable()


def instance_data(meta_data):
    with tempfile.TemporaryDirectory() as root:
        seed = os.path.join(root, "seed", "nocloud")
        os.makedirs(seed)
        for name, content in {"meta-data": meta_data, "user-data": ""}.items():
            with open(os.path.join(seed, name), "w") as file:
                file.write(content)
        paths = helpers.Paths({"cloud_dir": root, "run_dir": root})
        config = {"datasource": {"NoCloud": {"fs_label": None}}}
        source = DataSourceNoCloud.DataSourceNoCloud(config, distros.fetch("debian")("debian", {}, paths), paths)
        # Neither this machine's firmware nor its kernel may name another seed.
        with mock.patch("cloudinit.dmi.read_dmi_data", return_value=None), mock.patch("cloudinit.util.get_cmdline", return_value=""):
            assert source.get_data()
        with open(paths.get_runpath("instance_data_sensitive")) as file:
            return json.load(file)


request = json.load(sys.stdin)
data = instance_data(request["metaData"])
top = jinja_template.convert_jinja_instance_data(data, include_key_aliases=True)
names = [[name] for name in top] + [[tree, name] for tree in ("v1", "ds") for name in top[tree]]
names += [["ds", "meta_data", name] for name in top["ds"]["meta_data"]]
rendered = [jinja_template.render_jinja_payload(text, "user-data", data) for text in request["templates"] or []]
json.dump({"names": names, "rendered": rendered}, sys.stdout)
