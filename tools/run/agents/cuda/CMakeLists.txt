nvprof_agent(nvprof_cuda_agent BACKEND cuda)
