"""Reads a JSON list of user data in base64, and prints the parts that cloud-init finds in each."""

import base64
import json
import sys

from cloudinit import helpers, user_data, util


def parts(data):
    message = user_data.UserDataProcessor(helpers.Paths({})).process(base64.b64decode(data))
    return [[part.get_content_type(), util.fully_decoded_payload(part)] for part in message.walk() if not user_data.is_skippable(part)]


json.dump([parts(data) for data in json.load(sys.stdin)], sys.stdout)
