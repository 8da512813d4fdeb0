"""Running work on many images at once: passes, pools of workers, and devices."""
