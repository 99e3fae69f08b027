"""What every topic is built from: jobs, stages, declared tables and conclusions."""
