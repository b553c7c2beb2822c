"""Settings of the language model: `SLUICE_LLM__*`."""

from pydantic import BaseModel, ConfigDict, Field

from service.search.config import BaseUrl, Key


class LlmSettings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    base_url: BaseUrl | None = Field(
        None, description="Any OpenAI-compatible server, such as `http://localhost:11434/v1`."
    )
    model: str | None = Field(None, description="The model's name on that server.")
    api_key: Key | None = Field(None, description="Its key, if it needs one.")
