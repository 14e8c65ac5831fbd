"""Why a result has its status."""
