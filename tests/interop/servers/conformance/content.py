"""The smallest block of each kind."""

from base64 import b64encode

from mcp.types import AudioContent, EmbeddedResource, ImageContent, TextResourceContents

# The suite never decodes media, so a signature is enough.
PNG = b"\x89PNG\r\n\x1a\n"
WAV = b"RIFF\x04\x00\x00\x00WAVE"

IMAGE = ImageContent(data=b64encode(PNG).decode(), mime_type="image/png")
AUDIO = AudioContent(data=b64encode(WAV).decode(), mime_type="audio/wav")


def embedded(uri: str) -> EmbeddedResource:
    return EmbeddedResource(
        resource=TextResourceContents(uri=uri, mime_type="text/plain", text="Some embedded text.")
    )
